// SPDX-License-Identifier: GPL-2.0-only
/* The chip's one known sensor. */

#include <linux/hwmon.h>

#include "core/device.h"
#include "core/status.h"
#include "hwmon.h"

static umode_t m50_hwmon_is_visible(const void *data, enum hwmon_sensor_types type, u32 attr,
				    int channel)
{
	return 0444;
}

static int m50_hwmon_read(struct device *dev, enum hwmon_sensor_types type, u32 attr, int channel,
			  long *value)
{
	if (type == hwmon_chip) {
		*value = M50_SENSOR_PERIOD_MS;
		return 0;
	}
	return m50_status_temperature(dev_get_drvdata(dev), value);
}

static const struct hwmon_ops m50_hwmon_ops = {
	.is_visible = m50_hwmon_is_visible,
	.read = m50_hwmon_read,
};

static const struct hwmon_channel_info *m50_hwmon_channels[] = {
	HWMON_CHANNEL_INFO(chip, HWMON_C_UPDATE_INTERVAL),
	HWMON_CHANNEL_INFO(temp, HWMON_T_INPUT),
	NULL
};

static const struct hwmon_chip_info m50_hwmon_chip = {
	.ops = &m50_hwmon_ops,
	.info = m50_hwmon_channels,
};

/* It goes after remove(), by which time the core keeps off the chip. */
int m50_hwmon_register(struct m50_device *mdev)
{
	struct device *dev = m50_device_drm(mdev)->dev, *hwmon;

	if (!IS_REACHABLE(CONFIG_HWMON))
		return 0;

	hwmon = devm_hwmon_device_register_with_info(dev, KBUILD_MODNAME, mdev, &m50_hwmon_chip,
						     NULL);
	if (IS_ERR(hwmon))
		return dev_err_probe(dev, PTR_ERR(hwmon), "cannot register the sensor\n");
	return 0;
}
