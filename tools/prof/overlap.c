// SPDX-License-Identifier: MIT
/* Overlap analysis, in one pass over a chip's tasks. */
#include "prof.h"

void overlap_advance(struct overlap *overlap, int64_t time)
{
	if (!overlap->started)
		overlap->now = time;
	overlap->started = true;

	while (overlap->now < time) {
		int activity = FREE;
		int64_t end = time;

		if (overlap->now < overlap->computing_until) {
			activity |= COMPUTING;
			end = MIN(end, overlap->computing_until);
		}
		if (overlap->now < overlap->communicating_until) {
			activity |= COMMUNICATING;
			end = MIN(end, overlap->communicating_until);
		}
		overlap->total[activity] += end - overlap->now;
		if (overlap->tell)
			overlap->tell(overlap->context, activity, overlap->now,
				      end);
		overlap->now = end;
	}
}

void overlap_add(struct overlap *overlap, bool communicates, int64_t start,
		 int64_t end)
{
	int64_t *until = communicates ? &overlap->communicating_until :
					&overlap->computing_until;

	overlap_advance(overlap, start);
	*until = MAX(*until, end);
}

void overlap_finish(struct overlap *overlap)
{
	overlap_advance(overlap, MAX(overlap->computing_until,
				     overlap->communicating_until));
}
