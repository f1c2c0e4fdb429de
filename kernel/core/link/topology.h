/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_LINK_TOPOLOGY_H
#define M50_CORE_LINK_TOPOLOGY_H

#include "links.h"

int m50_topology_add(struct m50_links *links, struct m50_hw *hw, struct m50_sched *sched,
		     void (*gone)(struct m50_links *links));
void m50_topology_remove(struct m50_links *links);
void m50_topology_recovered(struct m50_links *links, const struct m50_outcome *outcome);
void m50_topology_retrain(struct m50_links *links);
void m50_topology_look(struct m50_links *links);
int m50_topology_settle(void);
void m50_topology_query(struct m50_links *links, struct m50_links_status *status);

#endif
