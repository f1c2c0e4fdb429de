/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_FRONT_H
#define M50_CORE_FRONT_H

#include <linux/list.h>

#include "device.h"

/**
 * struct m50_front_end - A module that serves the chips through nodes of its own.
 * @add: A chip is there. If this cannot serve it, it says so itself.
 * @remove: The chip has ended all work, and is about to go.
 * @link: Belongs to the core.
 *
 * The calls come one at a time, and chips are added in the order of their probes.
 */
struct m50_front_end {
	void (*add)(struct m50_device *mdev);
	void (*remove)(struct m50_device *mdev);
	struct list_head link;
};

void m50_front_register(struct m50_front_end *front);
void m50_front_unregister(struct m50_front_end *front);
void m50_front_add_chip(struct m50_device *mdev);
void m50_front_remove_chip(struct m50_device *mdev);

#endif
