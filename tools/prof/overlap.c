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

		for (int kind = COMPUTING; kind < ACTIVITIES; kind++) {
			if (overlap->now >= overlap->until[kind] ||
			    (kind == STOPPED && activity))
				continue;
			activity |= kind;
			end = MIN(end, overlap->until[kind]);
		}
		overlap->total[activity] += end - overlap->now;
		if (overlap->tell)
			overlap->tell(overlap->context, activity, overlap->now,
				      end);
		overlap->now = end;
	}
}

void overlap_add(struct overlap *overlap, enum activity activity, int64_t start,
		 int64_t end)
{
	overlap_advance(overlap, start);
	overlap->until[activity] = MAX(overlap->until[activity], end);
}

void overlap_finish(struct overlap *overlap)
{
	for (int kind = COMPUTING; kind < ACTIVITIES; kind++)
		overlap_advance(overlap, overlap->until[kind]);
}
