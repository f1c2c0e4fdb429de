/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_LINK_LEASE_H
#define M50_CORE_LINK_LEASE_H

#include "core/sched/types.h"
#include "links.h"

/**
 * struct m50_guest - A job on a linked chip that does not say whether it uses the links.
 * @links: Its chip; NULL once it has left.
 * @lease: The lease that its process had on the chip, or NULL.
 * @failures: m50_lease.failures when it came.
 * @rung: It has started.
 * @culprit: The others are failed because it hung.
 * @done: It has no more use for the chip.
 */
struct m50_guest {
	struct m50_links *links;
	struct m50_lease *lease;
	u64 failures;
	bool rung;
	bool culprit;
	bool done;
};

extern wait_queue_head_t m50_lease_released;

/* These take m50_links_lock. */
void m50_lease_init(struct m50_lease *lease, struct pid *owner);
int m50_lease_try(struct m50_lease *lease, struct m50_links *const *chips, unsigned int count);
int m50_lease_give(struct m50_lease *lease, struct m50_links *const *chips, unsigned int count);
void m50_lease_end(struct m50_lease *lease);
void m50_lease_refused(struct m50_links *links, struct pid *process);
void m50_lease_join(struct m50_guest *guest, struct m50_job *job, struct m50_links *links,
		    struct pid *process);
void m50_lease_leave(struct m50_guest *guest);

/* These need it. */
void m50_lease_wake(struct m50_links *links);
void m50_lease_remove(struct m50_links *links);

#endif
