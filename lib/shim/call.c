// SPDX-License-Identifier: MIT
/* The two ends of PROF_CALL(). */
#include "call.h"

_Atomic(const struct call_timer *) call_timer;

int64_t call_begin(void)
{
	const struct call_timer *timer = call_timer;

	return timer ? timer->begin() : 0;
}

void call_end(const struct call *call)
{
	const struct call_timer *timer = call_timer;

	if (call->start_ns)
		timer->end(call);
}
