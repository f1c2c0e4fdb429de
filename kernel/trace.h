/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM m50

#if !defined(M50_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define M50_TRACE_H

#include <linux/tracepoint.h>

#include "drv.h"

TRACE_EVENT(m50_state,
	TP_PROTO(struct device *dev, const struct m50_outcome *outcome, const char *causes),
	TP_ARGS(dev, outcome, causes),
	TP_STRUCT__entry(
		__string(dev, dev_name(dev))
		__string(state, m50_state_name(outcome->state))
		__string(causes, causes)
		__string(rung, m50_rung_name(outcome->rung))
		__field(bool, memory_lost)
		__field(s64, duration_ns)
	),
	TP_fast_assign(
		__assign_str(dev);
		__assign_str(state);
		__assign_str(causes);
		__assign_str(rung);
		__entry->memory_lost = outcome->memory_lost;
		__entry->duration_ns = outcome->duration;
	),
	TP_printk("dev=%s state=%s rung=%s memory_lost=%d duration_ns=%lld causes=%s",
		  __get_str(dev), __get_str(state), __get_str(rung), __entry->memory_lost,
		  __entry->duration_ns, __get_str(causes))
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
