// SPDX-License-Identifier: GPL-2.0-only
/* Tells front ends in other modules of the chips that come and go. */

#include "front.h"
#include "internal.h"

static DEFINE_MUTEX(m50_front_mutex);
static LIST_HEAD(m50_front_ends);
static LIST_HEAD(m50_front_chips);

/**
 * m50_front_register() - Add every chip to a front end, now and as more come.
 * @front: The front end.
 */
void m50_front_register(struct m50_front_end *front)
{
	struct m50_device *mdev;

	guard(mutex)(&m50_front_mutex);
	list_add_tail(&front->link, &m50_front_ends);
	list_for_each_entry(mdev, &m50_front_chips, front_link)
		front->add(mdev);
}
EXPORT_SYMBOL_GPL(m50_front_register);

/**
 * m50_front_unregister() - Remove every chip from a front end. Their work goes on.
 * @front: The front end.
 */
void m50_front_unregister(struct m50_front_end *front)
{
	struct m50_device *mdev;

	guard(mutex)(&m50_front_mutex);
	list_del(&front->link);
	list_for_each_entry(mdev, &m50_front_chips, front_link)
		front->remove(mdev);
}
EXPORT_SYMBOL_GPL(m50_front_unregister);

/**
 * m50_front_add_chip() - Offer a chip to the front ends, once it is registered with DRM.
 * @mdev: The chip.
 */
void m50_front_add_chip(struct m50_device *mdev)
{
	struct m50_front_end *front;

	guard(mutex)(&m50_front_mutex);
	list_add_tail(&mdev->front_link, &m50_front_chips);
	list_for_each_entry(front, &m50_front_ends, link)
		front->add(mdev);
}

/**
 * m50_front_remove_chip() - Take it from them again, after m50_device_remove().
 * @mdev: The chip.
 */
void m50_front_remove_chip(struct m50_device *mdev)
{
	struct m50_front_end *front;

	guard(mutex)(&m50_front_mutex);
	list_del(&mdev->front_link);
	list_for_each_entry(front, &m50_front_ends, link)
		front->remove(mdev);
}
