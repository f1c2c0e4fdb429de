/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_LINK_LINKED_H
#define M50_CORE_LINK_LINKED_H

#include "core/sched/types.h"
#include "links.h"

int m50_linked_join(struct m50_job *const *jobs, struct m50_links *const *chips,
		    unsigned int count);
void m50_linked_put(struct m50_job *job);
void m50_linked_wake(struct m50_links *links);

#endif
