// SPDX-License-Identifier: GPL-2.0-only
/* The chips that are served, by number. */

#include <linux/slab.h>
#include <linux/xarray.h>

#include <drm/drm_drv.h>

#include "chip.h"
#include "core/shared.h"

static DEFINE_XARRAY_ALLOC(xh2a_chips);

static void xh2a_chip_release(struct kref *kref)
{
	struct xh2a_chip *chip = container_of(kref, struct xh2a_chip, kref);

	drm_dev_put(m50_device_drm(chip->mdev));
	kfree(chip);
}

void xh2a_chip_put(struct xh2a_chip *chip)
{
	kref_put(&chip->kref, xh2a_chip_release);
}

/* Gives a chip the lowest free number. Returns NULL if there is none, or no memory. */
struct xh2a_chip *xh2a_chip_create(struct m50_device *mdev)
{
	struct xh2a_chip *chip = kzalloc(sizeof(*chip), GFP_KERNEL);
	enum m50_pool_id id;

	if (!chip)
		return NULL;
	kref_init(&chip->kref);
	drm_dev_get(m50_device_drm(mdev));
	chip->mdev = mdev;
	mutex_init(&chip->lock);
	INIT_LIST_HEAD(&chip->tenants);
	for (id = 0; id < M50_POOLS; id++)
		m50_shared_query(mdev, id, &chip->pools[id]);

	if (xa_alloc(&xh2a_chips, &chip->number, chip, XA_LIMIT(0, XH2A_MAX_CHIPS - 1),
		     GFP_KERNEL)) {
		xh2a_chip_put(chip);
		return NULL;
	}
	return chip;
}

/* Its number is free again. Open files keep the rest. */
void xh2a_chip_destroy(struct xh2a_chip *chip)
{
	WRITE_ONCE(chip->gone, true);
	xa_erase(&xh2a_chips, chip->number);
	xh2a_chip_put(chip);
}

static struct xh2a_chip *xh2a_chip_find(unsigned long first, unsigned long last)
{
	struct xh2a_chip *chip;

	xa_lock(&xh2a_chips);
	chip = xa_find(&xh2a_chips, &first, last, XA_PRESENT);
	if (chip)
		kref_get(&chip->kref);
	xa_unlock(&xh2a_chips);
	return chip;
}

/* Returns a reference, or NULL. */
struct xh2a_chip *xh2a_chip_get(u32 number)
{
	return xh2a_chip_find(number, number);
}

/* Likewise for the first chip from @number on. */
struct xh2a_chip *xh2a_chip_next(u32 number)
{
	return xh2a_chip_find(number, ULONG_MAX);
}

/* Only for the core's callbacks, during which no other chip comes or goes. */
struct xh2a_chip *xh2a_chip_of(struct m50_device *mdev)
{
	struct xh2a_chip *chip;
	unsigned long number;

	xa_for_each(&xh2a_chips, number, chip) {
		if (chip->mdev == mdev)
			break;
	}
	return chip;
}
