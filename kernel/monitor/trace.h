/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM m50

#if !defined(M50_MONITOR_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define M50_MONITOR_TRACE_H

#include <linux/tracepoint.h>

#include "core/monitor.h"
#include "names.h"

#ifndef TRACE_HEADER_MULTI_READ
static inline int m50_trace_enable(void)
{
	m50_monitor_want_events();
	return 0;
}
#endif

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
		m50_assign_str(dev, dev_name(dev));
		m50_assign_str(state, m50_state_name(outcome->state));
		m50_assign_str(causes, causes);
		m50_assign_str(rung, m50_rung_name(outcome->rung));
		__entry->memory_lost = outcome->memory_lost;
		__entry->duration_ns = outcome->duration;
	),
	TP_printk("dev=%s state=%s rung=%s memory_lost=%d duration_ns=%lld causes=%s",
		  __get_str(dev), __get_str(state), __get_str(rung), __entry->memory_lost,
		  __entry->duration_ns, __get_str(causes))
);

/* The fields are those of struct drm_m50_event. Process ids are the initial namespace's. */
DECLARE_EVENT_CLASS(m50_event,
	TP_PROTO(struct device *dev, const struct drm_m50_event *event),
	TP_ARGS(dev, event),
	TP_STRUCT__entry(
		__string(dev, dev_name(dev))
		__field(s32, status)
		__field(s64, start_ns)
		__field(s64, end_ns)
		__field(s64, submit_ns)
		__field(u64, stream_key)
		__field(u64, seqno)
		__field(u64, tag)
		__field(u64, value)
		__field(u32, pid)
		__field(u32, tid)
		__field(u32, stream)
		__field(u32, where)
		__field(u32, first)
		__field(u32, count)
	),
	TP_fast_assign(
		m50_assign_str(dev, dev_name(dev));
		__entry->status = event->status;
		__entry->start_ns = event->start_ns;
		__entry->end_ns = event->end_ns;
		__entry->submit_ns = event->submit_ns;
		__entry->stream_key = event->stream_key;
		__entry->seqno = event->seqno;
		__entry->tag = event->tag;
		__entry->value = event->value;
		__entry->pid = event->pid;
		__entry->tid = event->tid;
		__entry->stream = event->stream;
		__entry->where = event->where;
		__entry->first = event->first;
		__entry->count = event->count;
	),
	TP_printk("dev=%s pid=%u stream=%u seqno=%llu tag=%#llx status=%d duration_ns=%lld where=%u first=%u count=%u value=%llu",
		  __get_str(dev), __entry->pid, __entry->stream, __entry->seqno, __entry->tag,
		  __entry->status, __entry->end_ns - __entry->start_ns, __entry->where,
		  __entry->first, __entry->count, __entry->value)
);

#define M50_DEFINE_EVENT(name) \
	DEFINE_EVENT_FN(m50_event, name, \
		TP_PROTO(struct device *dev, const struct drm_m50_event *event), \
		TP_ARGS(dev, event), m50_trace_enable, m50_monitor_unwant_events)

M50_DEFINE_EVENT(m50_job_submit);
M50_DEFINE_EVENT(m50_job_run);
M50_DEFINE_EVENT(m50_job_kernels);
M50_DEFINE_EVENT(m50_job_hang);
M50_DEFINE_EVENT(m50_dma);
M50_DEFINE_EVENT(m50_sysdma);
M50_DEFINE_EVENT(m50_job_end);
M50_DEFINE_EVENT(m50_recovery_phase);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH monitor
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
