/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* What a chip did and when, for profilers. The rules of m50_accel.h apply. */
#ifndef _UAPI_M50_EVENTS_H_
#define _UAPI_M50_EVENTS_H_

#include "m50_accel.h"

#if defined(__cplusplus)
extern "C" {
#endif

/* Events that an open file keeps between two reads. */
#define M50_EVENTS_KEPT 16384

/**
 * enum drm_m50_event_type - What a &struct drm_m50_event is about. Skip unknown ones.
 * @M50_EVENT_SUBMIT: A job was queued. The count is its kernels.
 * @M50_EVENT_RUN: A job was the oldest in the rings of the cores in @where. The status
 *                 is -ETIMEDOUT if it hung, and -ECANCELED if a reset cut it off.
 *                 The count is its earlier attempts.
 * @M50_EVENT_KERNELS: Within such a run, that count of its kernels finished, from number
 *                     @first on. The value is the address of that one's parameters.
 * @M50_EVENT_DMA: A transfer of the value's bytes, on channel @where: 0 to 7 to the
 *                 chip, 8 to 15 from it. With no seqno, it belongs to a call that copies
 *                 or clears a buffer. Then @first is 1 for the call's first transfer.
 * @M50_EVENT_JOB: A job ended. It starts when the job reached the hardware, or when the
 *                 job before it ended if that is later. The value is that earlier end,
 *                 and the count its reruns.
 * @M50_EVENT_PHASE: The &enum drm_m50_phase in @where ended. @first is the rung.
 * @M50_EVENT_SYSDMA: A transfer of the value's bytes within the chip, for a call that
 *                    copies, fills or clears a buffer. @first is as for %M50_EVENT_DMA.
 * @M50_EVENT_HANG: The cores in @where stood still in kernel number @first of the count,
 *                  until the job was stopped. The value is the address of its parameters.
 */
enum drm_m50_event_type {
	M50_EVENT_SUBMIT,
	M50_EVENT_RUN,
	M50_EVENT_KERNELS,
	M50_EVENT_DMA,
	M50_EVENT_JOB,
	M50_EVENT_PHASE,
	M50_EVENT_SYSDMA,
	M50_EVENT_HANG,
};

/**
 * enum drm_m50_phase - The steps of a recovery.
 * @M50_PHASE_DRAIN: Started jobs finish.
 * @M50_PHASE_QUIESCE: Evidence is kept, and DMA stopped.
 * @M50_PHASE_RESTORE: The function is set up after a reset that was not the driver's.
 * @M50_PHASE_RESET: One rung.
 * @M50_PHASE_SELFTEST: Its test.
 * @M50_PHASE_TRAIN: The chip links train. This alone may overlap the others.
 */
enum drm_m50_phase {
	M50_PHASE_DRAIN,
	M50_PHASE_QUIESCE,
	M50_PHASE_RESTORE,
	M50_PHASE_RESET,
	M50_PHASE_SELFTEST,
	M50_PHASE_TRAIN,
};

/**
 * struct drm_m50_event - A span of time, told when it is over. Unused fields are 0.
 * @type: An &enum drm_m50_event_type, which says what the other fields mean.
 * @status: Its outcome.
 * @start_ns: When the driver started the work. The chip has no clock to ask.
 * @end_ns: When the driver saw it finished.
 * @submit_ns: When the job or the copy was asked for.
 * @stream_key: A number that no other stream of the chip has had.
 * @seqno: The job.
 * @tag: Its tag.
 * @value: See @type.
 * @pid: The process that asked, in the reader's PID namespace; 0 if it is not there.
 * @tid: Its thread, likewise.
 * @stream: The stream's id in its file.
 * @where: See @type.
 * @first: See @type.
 * @count: See @type.
 */
struct drm_m50_event {
	__u32 type;
	__s32 status;
	__s64 start_ns;
	__s64 end_ns;
	__s64 submit_ns;
	__u64 stream_key;
	__u64 seqno;
	__u64 tag;
	__u64 value;
	__u32 pid;
	__u32 tid;
	__u32 stream;
	__u32 where;
	__u32 first;
	__u32 count;
};

/* Time single kernels, at the price of an interrupt each. Linked jobs always are. */
#define M50_EVENTS_KERNELS (1 << 0)

/**
 * struct drm_m50_events - Argument of DRM_IOCTL_M50_EVENTS, which never waits.
 * @events: Room for &struct drm_m50_event. The rest of a longer element is zeroed.
 * @flags: 0 or M50_EVENTS_KERNELS. Those of the first call hold.
 * @count: Out: events written, oldest first.
 * @lost: Out: events dropped since the first call, for lack of room.
 *
 * The first call starts a recording, which lasts until the file is closed. It has the
 * recoveries, and the work of the caller's user; with CAP_PERFMON, everybody's. Each
 * such job then raises an interrupt of its own, so that its end is seen at once.
 */
struct drm_m50_events {
	struct drm_m50_array events;
	__u32 flags;
	__u32 count;
	__u64 lost;
};

#define DRM_M50_EVENTS 0x0e

#define DRM_IOCTL_M50_EVENTS DRM_IOCTL_M50(DRM_M50_EVENTS, drm_m50_events)

#if defined(__cplusplus)
}
#endif

#endif /* _UAPI_M50_EVENTS_H_ */
