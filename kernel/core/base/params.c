// SPDX-License-Identifier: GPL-2.0-only
/* Module parameters: whatever the driver cannot learn from the chip. */

#include <linux/device.h>
#include <linux/moduleparam.h>
#include <linux/string.h>

#include "params.h"

#define M50_MEMORY_MIN_MIB	256
#define M50_MEMORY_DEFAULT_MIB	(12 * 1024)
#define M50_MEMORY_MAX_MIB	(96 * 1024)
#define M50_TIMEOUT_MAX_MS	600000
#define M50_SPIN_MAX_US		1000

struct m50_params m50_params = {
	.firmware_timeout_ms = 1000,
	.selftest_timeout_ms = 150,
	.reset_timeout_ms = 60000,
	.dma_timeout_ms = 1000,
	.wait_spin_us = 200,
	.system_dma = true,
};

static char *m50_memory_mib;
static char *m50_core_mask;

static int m50_params_set_timeout(const char *value, const struct kernel_param *kp)
{
	return param_set_uint_minmax(value, kp, 1, M50_TIMEOUT_MAX_MS);
}

static const struct kernel_param_ops m50_timeout_ops = {
	.set = m50_params_set_timeout,
	.get = param_get_uint,
};

static int m50_params_set_spin(const char *value, const struct kernel_param *kp)
{
	return param_set_uint_minmax(value, kp, 0, M50_SPIN_MAX_US);
}

static const struct kernel_param_ops m50_spin_ops = {
	.set = m50_params_set_spin,
	.get = param_get_uint,
};

module_param_named(memory_mib, m50_memory_mib, charp, 0444);
MODULE_PARM_DESC(memory_mib, "DDR size in MiB, as [PCI address=]size,... (default 12288)");
module_param_named(core_mask, m50_core_mask, charp, 0444);
MODULE_PARM_DESC(core_mask, "Usable cores, as [PCI address=]mask,... (default 3)");
module_param_named(dma64, m50_params.dma64, bool, 0444);
MODULE_PARM_DESC(dma64, "Allow DMA above 4 GiB, which fails on some boards (default off)");
module_param_named(system_dma, m50_params.system_dma, bool, 0444);
MODULE_PARM_DESC(system_dma, "Copy and clear within the chip, if that works (default on)");
module_param_named(dump_tiles, m50_params.dump_tiles, bool, 0644);
MODULE_PARM_DESC(dump_tiles, "Read the tiles' own registers for a coredump (default off)");
module_param_cb(firmware_timeout_ms, &m50_timeout_ops, &m50_params.firmware_timeout_ms, 0644);
MODULE_PARM_DESC(firmware_timeout_ms, "How long the firmware may take to answer (default 1000)");
module_param_cb(selftest_timeout_ms, &m50_timeout_ops, &m50_params.selftest_timeout_ms, 0644);
MODULE_PARM_DESC(selftest_timeout_ms, "How long the first self-test's kernel may take (default 150)");
module_param_cb(reset_timeout_ms, &m50_timeout_ops, &m50_params.reset_timeout_ms, 0644);
MODULE_PARM_DESC(reset_timeout_ms, "How long a full-chip reset may take (default 60000)");
module_param_cb(dma_timeout_ms, &m50_timeout_ops, &m50_params.dma_timeout_ms, 0644);
MODULE_PARM_DESC(dma_timeout_ms, "How long one DMA transfer may take (default 1000)");
module_param_cb(wait_spin_us, &m50_spin_ops, &m50_params.wait_spin_us, 0644);
MODULE_PARM_DESC(wait_spin_us, "How long to spin for a job, after a wait as short (default 200)");

/**
 * m50_params_lookup() - Find a chip's value in a list of [name=]value.
 * @list: The list, separated by commas, or NULL.
 * @name: The chip. Its own entry wins over one without a name.
 * @value: Set if there is one.
 *
 * Return: 1 if there is one, 0 if not, and -EINVAL if the list is malformed.
 */
int m50_params_lookup(const char *list, const char *name, u32 *value)
{
	bool found = false, named = false;

	while (list && *list) {
		size_t len = strcspn(list, ",");
		char entry[48], *number;
		u32 parsed;

		if (len >= sizeof(entry))
			return -EINVAL;
		strscpy(entry, list, len + 1);
		list += len + !!list[len];

		number = strchr(entry, '=');
		if (number)
			*number++ = '\0';
		if (kstrtou32(number ?: entry, 0, &parsed))
			return -EINVAL;

		if (number ? !strcasecmp(entry, name) : !named) {
			*value = parsed;
			found = true;
			named = number;
		}
	}
	return found;
}

int m50_params_fuses(struct device *dev, struct m50_fuses *fuses)
{
	u32 mib = M50_MEMORY_DEFAULT_MIB, cores = 0x3;
	int ret;

	ret = m50_params_lookup(m50_memory_mib, dev_name(dev), &mib);
	if (ret < 0 || mib < M50_MEMORY_MIN_MIB || mib > M50_MEMORY_MAX_MIB)
		return dev_err_probe(dev, -EINVAL,
				     "memory_mib must be [PCI address=]size,... from %u to %u\n",
				     M50_MEMORY_MIN_MIB, M50_MEMORY_MAX_MIB);
	fuses->ddr_size = (u64)mib << 20;
	fuses->ddr_size_assumed = !ret;

	ret = m50_params_lookup(m50_core_mask, dev_name(dev), &cores);
	if (ret < 0 || !cores || cores > 0x3)
		return dev_err_probe(dev, -EINVAL,
				     "core_mask must be [PCI address=]mask,... from 1 to 3\n");
	fuses->core_mask = cores;
	fuses->core_mask_assumed = !ret;
	return 0;
}
