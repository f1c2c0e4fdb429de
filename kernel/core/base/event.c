// SPDX-License-Identifier: GPL-2.0-only
/* Whether events are wanted, and those that are about the whole chip. */

#include "event.h"

DEFINE_STATIC_KEY_FALSE(m50_events_key);

/* A step of a recovery, begun at @start, has ended. Takes the chip's lock. */
void m50_event_recovery(struct m50_base *base, enum drm_m50_phase phase, enum drm_m50_rung rung,
			ktime_t start, int status)
{
	struct drm_m50_event event = {
		.type = M50_EVENT_PHASE,
		.status = status,
		.start_ns = start,
		.where = phase,
		.first = rung,
	};

	if (!m50_events_wanted())
		return;

	guard(m50_lock)(&base->lock);
	event.end_ns = m50_base_now(base);
	base->ops->event(base, &event, NULL);
}
