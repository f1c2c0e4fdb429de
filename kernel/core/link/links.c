// SPDX-License-Identifier: GPL-2.0-only
/* What linked jobs and the link workers share. */

#include "links.h"

DEFINE_SPINLOCK(m50_links_lock);

void m50_links_init(struct m50_links *links, const struct m50_links_ops *ops)
{
	links->ops = ops;
	INIT_LIST_HEAD(&links->queue);
	INIT_LIST_HEAD(&links->flushing);
}

/* Has the chip's worker do these M50_LINKS_* bits too, as soon as no job has the links. */
void m50_links_ask(struct m50_links *links, u32 work)
{
	lockdep_assert_held(&m50_links_lock);

	links->asked |= work;
	if (links->asked && !m50_links_in_use(links))
		links->ops->start_worker(links);
}
