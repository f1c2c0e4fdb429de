// SPDX-License-Identifier: GPL-2.0-only
/* The temperature. However many ask for it, the chip is read once in a period. */

#include "device.h"

/* In millidegrees Celsius. Gives -ENODATA unless the chip is ready and has telemetry. */
int m50_sensor_temperature(struct m50_device *mdev, long *value)
{
	struct m50_sensor *sensor = &mdev->sensor;
	ktime_t now;

	m50_reset_check_bus(mdev);

	guard(spinlock_irq)(&mdev->sched.lock);
	if (mdev->sched.mode != M50_MODE_RUN)
		return -ENODATA;

	/* This clock runs on through a suspend. */
	now = ktime_get_boottime();
	if (now >= sensor->expires) {
		sensor->temperature = m50_chip_temperature(&mdev->hw);
		sensor->expires = ktime_add_ms(now, M50_SENSOR_PERIOD_MS);
	}
	if (sensor->temperature < 0)
		return sensor->temperature;

	*value = sensor->temperature;
	return 0;
}
