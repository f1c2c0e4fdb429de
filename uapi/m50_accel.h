/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* User-space interface of the Houmo M50 accelerator driver. */
#ifndef _UAPI_M50_ACCEL_H_
#define _UAPI_M50_ACCEL_H_

#ifdef __KERNEL__
#include <uapi/drm/drm.h>
#else
#include <drm.h>
#endif

#if defined(__cplusplus)
extern "C" {
#endif

/**
 * DOC: Rules
 *
 * - Structures grow only at their end. Fields that the caller's version lacks
 *   count as zero. An array element longer than the driver's must end in zeros.
 * - Padding must be zero and unknown flags are refused, both with EINVAL.
 * - Times are CLOCK_MONOTONIC nanoseconds. Deadlines are absolute, and on the clock of
 *   the caller's time namespace. The times that the driver reports are not shifted.
 * - Handles and stream ids belong to one open file and are never 0. An unknown
 *   one gives ENOENT, a bad pointer EFAULT, a size or count past its limit E2BIG.
 * - A status field holds 0 or a negative errno.
 * - No ioctl returns EAGAIN.
 */

/* Limits. */
#define M50_MAX_STREAMS 1024 /* streams of one open file */
#define M50_MAX_QUEUED 256 /* unfinished jobs of one stream */
#define M50_HISTORY 512 /* finished jobs whose results a stream keeps */
#define M50_MAX_BUFFERS 1024 /* buffers that one job names */
#define M50_MAX_COPIES 256 /* copies of one job, in each direction */
#define M50_MAX_LAUNCHES 1023 /* kernels of one job */
#define M50_MAX_SYNCS 64 /* syncobjs of one job, in each direction */
#define M50_MAX_LINKED 16 /* jobs of one linked submission */
#define M50_MAX_HOST_SIZE (1ULL << 30) /* bytes of one host buffer */
#define M50_MAX_CODE_SIZE 0xffff /* bytes in drm_m50_launch.code_size */
#define M50_LARGE_BUFFERS 4096 /* buffers of a job with M50_SUBMIT_LARGE */
#define M50_LARGE_COPIES 1024 /* its copies, in each direction */
#define M50_NAME_SIZE 120 /* bytes of a model's or an operator's name, with its NUL */

/* Where kernels find a job's scratchpad (SPM) block, and its largest size. */
#define M50_SPM_ADDR 0x2002000
#define M50_SPM_SIZE 0xfe000

#define M50_DEFAULT_TIMEOUT_US 5000000
#define M50_NO_DEADLINE 0x7fffffffffffffffLL

/**
 * struct drm_m50_array - An array in the caller's memory.
 * @ptr: Pointer to the first element.
 * @count: Elements. If 0, the other fields are ignored.
 * @stride: The size of one element, at most 4096.
 */
struct drm_m50_array {
	__u64 ptr;
	__u32 count;
	__u32 stride;
};

/**
 * enum drm_m50_state - What a chip can do now.
 * @M50_STATE_READY: It runs jobs.
 * @M50_STATE_RESETTING: It is being reset, or is suspended. Work waits.
 * @M50_STATE_FAILED: It needs a manual reset. Work gets EIO.
 * @M50_STATE_LOST: It is off the bus. Work gets ENODEV.
 */
enum drm_m50_state {
	M50_STATE_READY,
	M50_STATE_RESETTING,
	M50_STATE_FAILED,
	M50_STATE_LOST,
};

/**
 * enum drm_m50_rung - The resets, mildest first.
 * @M50_RUNG_NONE: No reset.
 * @M50_RUNG_IPU: Reset of the compute unit. Memory is kept.
 * @M50_RUNG_IPU_PAUSED: The same, after a pause of 100 ms.
 * @M50_RUNG_FLR: PCI function-level reset. Memory is lost.
 * @M50_RUNG_FULL: Full-chip reset. Memory is lost.
 */
enum drm_m50_rung {
	M50_RUNG_NONE,
	M50_RUNG_IPU,
	M50_RUNG_IPU_PAUSED,
	M50_RUNG_FLR,
	M50_RUNG_FULL,
};

/* The self-test runs a kernel, from a firmware file. */
#define M50_FEATURE_SELFTEST_KERNEL (1 << 0)
/* The function advertises FLR. */
#define M50_FEATURE_FLR (1 << 1)
/* Automatic recovery may use the full-chip reset: no hot-plug or DPC above. */
#define M50_FEATURE_AUTO_FULL_RESET (1 << 2)

/**
 * struct drm_m50_info - Result of DRM_IOCTL_M50_INFO, which never waits for the chip.
 * @features: M50_FEATURE_* bits.
 * @memory_total: Bytes of device memory that buffers can have.
 * @memory_used: Bytes of it that they have now.
 * @generation: Starts at 1, and rises whenever device memory is lost.
 * @reset_count: Recoveries that ended with the chip ready.
 * @state: An &enum drm_m50_state.
 * @core_mask: Bit n is set if core n is usable.
 * @subsystem_vendor: PCI subsystem vendor ID.
 * @subsystem_device: PCI subsystem ID.
 * @pad: Zero.
 */
struct drm_m50_info {
	__u64 features;
	__u64 memory_total;
	__u64 memory_used;
	__u64 generation;
	__u64 reset_count;
	__u32 state;
	__u32 core_mask;
	__u16 subsystem_vendor;
	__u16 subsystem_device;
	__u32 pad;
};

/* Host memory, which can be mapped and exported, in place of device memory. */
#define M50_BO_HOST (1 << 0)
/* Only in drm_m50_bo_info: a device buffer whose contents a reset destroyed. */
#define M50_BO_LOST (1 << 1)
/* A device buffer that outlasts deep resets and suspend, in as much host memory again. */
#define M50_BO_PRESERVED (1 << 2)

/**
 * struct drm_m50_bo_create - Argument of DRM_IOCTL_M50_BO_CREATE.
 * @size: Bytes, at least 1. They read as zero.
 * @flags: 0, M50_BO_HOST or M50_BO_PRESERVED.
 * @handle: Out: a GEM handle. DRM_IOCTL_GEM_CLOSE releases it.
 * @device_addr: Out: where kernels find a device buffer, for its whole life.
 *               A multiple of 4096. 0 for a host buffer.
 * @mmap_offset: Out: the offset at which to mmap() a host buffer, else 0.
 */
struct drm_m50_bo_create {
	__u64 size;
	__u32 flags;
	__u32 handle;
	__u64 device_addr;
	__u64 mmap_offset;
};

/**
 * struct drm_m50_bo_info - Argument of DRM_IOCTL_M50_BO_INFO.
 * @handle: The buffer.
 * @flags: Out: M50_BO_* bits.
 * @size: Out: bytes.
 * @device_addr: Out: as in &struct drm_m50_bo_create.
 * @mmap_offset: Out: likewise, but 0 for another device's dma-buf: map that itself.
 */
struct drm_m50_bo_info {
	__u32 handle;
	__u32 flags;
	__u64 size;
	__u64 device_addr;
	__u64 mmap_offset;
};

/* Read the buffer. Without this flag the copy writes it. */
#define M50_COPY_FROM_DEVICE (1 << 0)

/**
 * struct drm_m50_bo_copy - Argument of DRM_IOCTL_M50_BO_COPY.
 * @handle: A device buffer.
 * @flags: 0 or M50_COPY_FROM_DEVICE.
 * @offset: First byte within the buffer.
 * @size: Bytes.
 * @data: Pointer to the caller's memory.
 *
 * The copy is over when the ioctl returns. It is not ordered against jobs, waits
 * through a reset, and only a fatal signal interrupts it. Reading a lost buffer
 * gives ESTALE. Writing the whole of one makes it valid again.
 */
struct drm_m50_bo_copy {
	__u32 handle;
	__u32 flags;
	__u64 offset;
	__u64 size;
	__u64 data;
};

/**
 * struct drm_m50_bo_validate - Argument of DRM_IOCTL_M50_BO_VALIDATE.
 * @handle: A device buffer, now to count as valid.
 * @pad: Zero.
 * @generation: drm_m50_info.generation, read before the contents were put back.
 *              If memory has been lost again since, the ioctl gives ESTALE.
 */
struct drm_m50_bo_validate {
	__u32 handle;
	__u32 pad;
	__u64 generation;
};

/**
 * struct drm_m50_operator - The name of a kernel.
 * @offset: Where its parameters begin in the buffer; or its code, if those have no name.
 * @name: Any bytes, ended by a NUL.
 */
struct drm_m50_operator {
	__u64 offset;
	char name[M50_NAME_SIZE];
};

/**
 * struct drm_m50_bo_names - Argument of DRM_IOCTL_M50_BO_NAMES.
 * @handle: A device buffer with the parameters or the code of kernels.
 * @pad: Zero.
 * @operators: &struct drm_m50_operator: at most M50_MAX_LAUNCHES.
 * @model: What they belong to, ended by a NUL.
 *
 * The names are shown, to anybody, for a job that hangs or is on a core. They are
 * given once, and last as long as the buffer.
 */
struct drm_m50_bo_names {
	__u32 handle;
	__u32 pad;
	struct drm_m50_array operators;
	char model[M50_NAME_SIZE];
};

/* Do not wait through a reset: submissions get EBUSY, queued jobs ECANCELED. */
#define M50_STREAM_FAIL_FAST (1 << 0)
/* Ask that a hang of this stream leave the chip untouched and failed. */
#define M50_STREAM_NO_AUTO_RESET (1 << 1)
/* A 16th of the time that normal streams get, or 16 times as much, which needs CAP_SYS_NICE. */
#define M50_STREAM_LOW_PRIORITY (1 << 2)
#define M50_STREAM_HIGH_PRIORITY (1 << 3)
/* Use learned time-outs, or never do, whatever the chip's hang_detection says. */
#define M50_STREAM_LEARNED_TIMEOUT (1 << 4)
#define M50_STREAM_FIXED_TIMEOUT (1 << 5)

/**
 * struct drm_m50_stream_create - Argument of DRM_IOCTL_M50_STREAM_CREATE.
 * @timeout_us: A job whose rings stand still for this long has hung. 0 means
 *              M50_DEFAULT_TIMEOUT_US. The administrator's floor and cap apply.
 * @flags: M50_STREAM_* bits.
 * @stream: Out: the stream's id.
 */
struct drm_m50_stream_create {
	__u64 timeout_us;
	__u32 flags;
	__u32 stream;
};

/**
 * struct drm_m50_stream_destroy - Argument of DRM_IOCTL_M50_STREAM_DESTROY.
 * @stream: The stream. Its started jobs run on and the others are cancelled.
 * @pad: Zero.
 */
struct drm_m50_stream_destroy {
	__u32 stream;
	__u32 pad;
};

/* Cancel the jobs that have not started. They end, in order, with ECANCELED. */
#define M50_CONTROL_CANCEL (1 << 0)
/* Then acknowledge the latched error, so that later jobs run again. */
#define M50_CONTROL_ACK (1 << 1)

/**
 * struct drm_m50_stream_control - Argument of DRM_IOCTL_M50_STREAM_CONTROL.
 * @stream: The stream.
 * @flags: M50_CONTROL_* bits. With none, this is only a query.
 * @submitted: Out: sequence number of the latest job, 0 if there was none.
 * @finished: Out: all jobs up to this one have ended.
 * @error_seqno: Out: the job whose error is latched, or was until this call.
 * @timeout_us: Out: the time-out in force. A learned one is that of the latest job to start.
 * @held_until_ns: Out: if the stream or its user keeps hanging, its jobs give way to other
 *                 work until this time. 0 if there is no such penalty.
 * @error: Out: the status of job @error_seqno; 0 if no error is latched.
 * @pad: Zero.
 */
struct drm_m50_stream_control {
	__u32 stream;
	__u32 flags;
	__u64 submitted;
	__u64 finished;
	__u64 error_seqno;
	__u64 timeout_us;
	__s64 held_until_ns;
	__s32 error;
	__u32 pad;
};

/**
 * struct drm_m50_stream_hang - Argument of DRM_IOCTL_M50_STREAM_HANG.
 * @stream: The stream.
 * @pad: Zero.
 * @seqno: Out: its latest job to hang on the cores. If that is 0, so is the rest.
 * @kernel: Out: the first kernel that had not finished, counting from 0.
 * @kernels: Out: the job's kernels.
 * @model: Out: as given with DRM_IOCTL_M50_BO_NAMES, or empty.
 * @op: Out: the kernel's name, likewise.
 */
struct drm_m50_stream_hang {
	__u32 stream;
	__u32 pad;
	__u64 seqno;
	__u32 kernel;
	__u32 kernels;
	char model[M50_NAME_SIZE];
	char op[M50_NAME_SIZE];
};

/* The job needs what the buffer held before the job. */
#define M50_ACCESS_READ (1 << 0)
/* The job changes the buffer. Reading back its own writes needs no READ. */
#define M50_ACCESS_WRITE (1 << 1)
/* With WRITE: it writes all that matters, so its success makes a lost buffer valid. */
#define M50_ACCESS_WHOLE (1 << 2)
/* With WRITE: whatever part of its writes has been done, the job gives the same result again. */
#define M50_ACCESS_IDEMPOTENT (1 << 3)
/*
 * With WRITE alone, for a host buffer: the copies out to it, which must be the first ones, are
 * done before the kernels. They are complete if drm_m50_wait.core_mask is not 0.
 */
#define M50_ACCESS_SNAPSHOT (1 << 4)

/**
 * struct drm_m50_buffer_ref - A buffer that a job uses.
 * @handle: The buffer. The job holds it until the hardware is done with it.
 * @access: M50_ACCESS_* bits, with at least one of READ and WRITE. They decide
 *          whether the job can be rerun, and whether it has lost its data.
 */
struct drm_m50_buffer_ref {
	__u32 handle;
	__u32 access;
};

/**
 * struct drm_m50_copy - A job's copy between a host and a device buffer.
 * @host: Index in drm_m50_submit.buffers of the host buffer. It needs READ for
 *        a copy in, and WRITE for a copy out.
 * @device: Index of the device buffer. It needs WRITE for a copy in.
 * @host_offset: First byte within the host buffer.
 * @device_offset: First byte within the device buffer.
 * @size: Bytes, at least 1.
 *
 * Where DMA is not coherent, the CPU must not write to a cache line that a copy
 * out shares with other data while the job is under way.
 */
struct drm_m50_copy {
	__u32 host;
	__u32 device;
	__u64 host_offset;
	__u64 device_offset;
	__u64 size;
};

/* Run through the instruction cache, not from local instruction memory. */
#define M50_LAUNCH_ICACHE (1 << 0)
/* The parameters are in the job's SPM block, not in a buffer. */
#define M50_LAUNCH_PARAM_SPM (1 << 1)

/**
 * struct drm_m50_launch - One kernel, run on all four tiles of the job's cores.
 * @code: Index in drm_m50_submit.buffers of the device buffer with the code.
 * @param: Index of the one with the parameters; 0 with M50_LAUNCH_PARAM_SPM.
 * @code_offset: First byte of the code within its buffer.
 * @param_offset: First byte of the parameters within their buffer or the SPM block.
 * @code_size: Bytes of code. With M50_LAUNCH_ICACHE, 0 stands for the largest size.
 * @flags: M50_LAUNCH_* bits.
 */
struct drm_m50_launch {
	__u32 code;
	__u32 param;
	__u64 code_offset;
	__u64 param_offset;
	__u32 code_size;
	__u32 flags;
};

/**
 * struct drm_m50_sync - A syncobj that a job waits for or signals.
 * @handle: The syncobj. One to wait for must hold its fence already (EINVAL).
 * @pad: Zero.
 * @point: The timeline point, or 0 for a binary syncobj.
 */
struct drm_m50_sync {
	__u32 handle;
	__u32 pad;
	__u64 point;
};

/* Wait for the job, until drm_m50_submit.deadline_ns. */
#define M50_SUBMIT_WAIT (1 << 0)
/* With M50_SUBMIT_WAIT: as M50_WAIT_ACK. */
#define M50_SUBMIT_ACK (1 << 1)
/* The limits on buffers and copies are M50_LARGE_BUFFERS and M50_LARGE_COPIES. */
#define M50_SUBMIT_LARGE (1 << 2)

/**
 * struct drm_m50_submit - Argument of DRM_IOCTL_M50_SUBMIT.
 * @stream: The stream. Its jobs take effect, and end, in the order submitted.
 * @flags: M50_SUBMIT_* bits.
 * @tag: The caller's name for the job, shown in results, logs and dumps.
 * @buffers: &struct drm_m50_buffer_ref: every buffer that the job touches.
 * @copies_in: &struct drm_m50_copy: host to device, in order, first.
 * @launches: &struct drm_m50_launch: in order, next.
 * @copies_out: &struct drm_m50_copy: device to host, in order, last.
 * @waits: &struct drm_m50_sync: the job starts after these.
 * @signals: &struct drm_m50_sync: these get the job's fence.
 * @core_mask: The cores that all run the kernels, or 0 for any one core.
 * @spm_buffer: Index in @buffers of a host buffer, with READ, that holds the SPM block.
 * @spm_offset: First byte of the block within that buffer.
 * @spm_size: Bytes of the block, or 0 for none. It is put at M50_SPM_ADDR on each
 *            of the job's cores before the first kernel, and is gone after the last.
 * @deadline_ns: For M50_SUBMIT_WAIT.
 * @seqno: Out: the job's sequence number. A stream counts from 1.
 * @status: Out, with M50_SUBMIT_WAIT: the job's outcome; or -ETIME or -EINTR if
 *          the wait ended first, and the job goes on.
 * @stream_error: Out, with M50_SUBMIT_WAIT: as in &struct drm_m50_wait.
 *
 * The ioctl returns 0 exactly when it has queued the job.
 */
struct drm_m50_submit {
	__u32 stream;
	__u32 flags;
	__u64 tag;
	struct drm_m50_array buffers;
	struct drm_m50_array copies_in;
	struct drm_m50_array launches;
	struct drm_m50_array copies_out;
	struct drm_m50_array waits;
	struct drm_m50_array signals;
	__u32 core_mask;
	__u32 spm_buffer;
	__u64 spm_offset;
	__u64 spm_size;
	__s64 deadline_ns;
	__u64 seqno;
	__s32 status;
	__s32 stream_error;
};

/* Acknowledge the error that drm_m50_wait.stream_error reports. */
#define M50_WAIT_ACK (1 << 0)

/**
 * struct drm_m50_wait - Argument of DRM_IOCTL_M50_WAIT.
 * @stream: The stream.
 * @flags: 0 or M50_WAIT_ACK.
 * @seqno: The job.
 * @deadline_ns: When to give up with ETIME. 0 only looks.
 * @status: Out: the job's outcome: 0, -ETIMEDOUT (it hung, and the chip is ready
 *          again), -ECANCELED, -ESTALE, -ENOLINK, -EIO or -ENODEV.
 * @stream_error: Out: the stream's latched error, if this job or an earlier one caused it.
 * @error_seqno: Out: the job that caused @stream_error.
 * @tag: Out: as submitted.
 * @submit_ns: Out: when the job was queued.
 * @start_ns: Out: when its last attempt first reached the hardware; 0 if never.
 * @end_ns: Out: when it ended.
 * @core_mask: Out: the cores that ran it.
 * @reruns: Out: how often it was run again after a reset that cut it off.
 *
 * The ioctl returns 0 once the job has ended, however it did, and ENODATA if
 * M50_HISTORY later jobs have ended since.
 */
struct drm_m50_wait {
	__u32 stream;
	__u32 flags;
	__u64 seqno;
	__s64 deadline_ns;
	__s32 status;
	__s32 stream_error;
	__u64 error_seqno;
	__u64 tag;
	__s64 submit_ns;
	__s64 start_ns;
	__s64 end_ns;
	__u32 core_mask;
	__u32 reruns;
};

/* Go straight to the full-chip reset. */
#define M50_RESET_FULL (1 << 0)

/**
 * struct drm_m50_reset - Argument of DRM_IOCTL_M50_RESET, which needs CAP_SYS_ADMIN.
 * @flags: 0 or M50_RESET_FULL.
 * @rung: Out: the last &enum drm_m50_rung tried.
 * @memory_lost: Out: 1 if device memory was lost.
 * @pad: Zero.
 * @duration_ns: Out: how long the recovery took.
 *
 * The ioctl returns 0 once the chip has passed its self-test, EIO if it stays
 * failed and ENODEV if it is lost. The request merges with a reset under way. Only
 * a fatal signal ends the wait, and the reset then goes on without the caller.
 */
struct drm_m50_reset {
	__u32 flags;
	__u32 rung;
	__u32 memory_lost;
	__u32 pad;
	__u64 duration_ns;
};

/**
 * struct drm_m50_exclusive - Argument of DRM_IOCTL_M50_EXCLUSIVE.
 * @enable: 1 to hold the chip for this open file alone, 0 to let it go.
 * @pad: Zero.
 *
 * A file uses the chip from its first stream or device buffer until it is closed
 * and its jobs have ended. Holding fails with EBUSY while another file uses the
 * chip; while it is held, other files get EBUSY for streams and device buffers.
 */
struct drm_m50_exclusive {
	__u32 enable;
	__u32 pad;
};

/**
 * enum drm_m50_link_state - One side of a chip, which may face a neighbour on its card.
 * @M50_LINK_NONE: No neighbour has been seen.
 * @M50_LINK_TRAINING: The driver is bringing it up.
 * @M50_LINK_UP: All four lanes work.
 * @M50_LINK_DEGRADED: Only some do, which is of no use.
 * @M50_LINK_DOWN: None does, though there was a neighbour.
 * @M50_LINK_LOCKED: It is up, but a client of the vendor's nodes has locked one of its chips.
 */
enum drm_m50_link_state {
	M50_LINK_NONE,
	M50_LINK_TRAINING,
	M50_LINK_UP,
	M50_LINK_DEGRADED,
	M50_LINK_DOWN,
	M50_LINK_LOCKED,
};

/* A chip's right side faces the left side of the next in its chain. */
#define M50_SIDE_LEFT 0
#define M50_SIDE_RIGHT 1

/**
 * struct drm_m50_link - One side of a chip.
 * @state: An &enum drm_m50_link_state.
 * @width: Lanes that work, 0 to 4.
 * @drops: How often it was found down after being up.
 * @retrains: How often this chip has trained it again.
 * @peer: The neighbour's PCI address, such as "0000:02:00.0"; empty if unknown.
 * @reserved: Reads as zero.
 */
struct drm_m50_link {
	__u32 state;
	__u32 width;
	__u64 drops;
	__u64 retrains;
	char peer[24];
	__u64 reserved[2];
};

/* First wait until no chip that is ready is still training. A signal gives EINTR. */
#define M50_LINKS_SETTLE (1 << 0)

/**
 * struct drm_m50_links - Argument of DRM_IOCTL_M50_LINKS, which looks at the lanes.
 * @flags: 0 or M50_LINKS_SETTLE.
 * @group: Out: the chain's number. Chains count in the PCI order of their first chips.
 * @position: Out: the chip's place in it, from 0 at the left.
 * @size: Out: its chips. A chip without neighbours is a chain of 1.
 * @side: Out: by M50_SIDE_*.
 */
struct drm_m50_links {
	__u32 flags;
	__u32 group;
	__u32 position;
	__u32 size;
	struct drm_m50_link side[2];
};

/**
 * struct drm_m50_linked_job - One chip's part of a linked submission.
 * @fd: An open file of that chip, to which the handles and the stream belong.
 * @pad: Zero.
 * @submit: As for DRM_IOCTL_M50_SUBMIT, outputs included. It needs a kernel.
 */
struct drm_m50_linked_job {
	__s32 fd;
	__u32 pad;
	struct drm_m50_submit submit;
};

/**
 * struct drm_m50_submit_linked - Argument of DRM_IOCTL_M50_SUBMIT_LINKED.
 * @jobs: &struct drm_m50_linked_job: two or more, for neighbours from left to right.
 * @flags: Zero.
 * @pad: Zero.
 *
 * Jobs whose kernels talk over the chip links must be submitted this way. All are
 * queued or none is. They start together, when they have the links to themselves,
 * and have hung when none of them advances. They end together, with one status,
 * once their chips are ready and the links empty. That is ENOLINK if a link between
 * them is not up; drm_m50_wait.core_mask is then 0 if no kernel was started.
 */
struct drm_m50_submit_linked {
	struct drm_m50_array jobs;
	__u32 flags;
	__u32 pad;
};

#define DRM_M50_INFO 0x00
#define DRM_M50_BO_CREATE 0x01
#define DRM_M50_BO_INFO 0x02
#define DRM_M50_BO_COPY 0x03
#define DRM_M50_BO_VALIDATE 0x04
#define DRM_M50_STREAM_CREATE 0x05
#define DRM_M50_STREAM_DESTROY 0x06
#define DRM_M50_STREAM_CONTROL 0x07
#define DRM_M50_SUBMIT 0x08
#define DRM_M50_WAIT 0x09
#define DRM_M50_RESET 0x0a
#define DRM_M50_EXCLUSIVE 0x0b
#define DRM_M50_LINKS 0x0c
#define DRM_M50_SUBMIT_LINKED 0x0d
/* 0x0e is in m50_events.h. */
#define DRM_M50_BO_NAMES 0x0f
#define DRM_M50_STREAM_HANG 0x10

#define DRM_IOCTL_M50(nr, type) DRM_IOWR(DRM_COMMAND_BASE + (nr), struct type)

#define DRM_IOCTL_M50_INFO DRM_IOCTL_M50(DRM_M50_INFO, drm_m50_info)
#define DRM_IOCTL_M50_BO_CREATE DRM_IOCTL_M50(DRM_M50_BO_CREATE, drm_m50_bo_create)
#define DRM_IOCTL_M50_BO_INFO DRM_IOCTL_M50(DRM_M50_BO_INFO, drm_m50_bo_info)
#define DRM_IOCTL_M50_BO_COPY DRM_IOCTL_M50(DRM_M50_BO_COPY, drm_m50_bo_copy)
#define DRM_IOCTL_M50_BO_VALIDATE DRM_IOCTL_M50(DRM_M50_BO_VALIDATE, drm_m50_bo_validate)
#define DRM_IOCTL_M50_STREAM_CREATE DRM_IOCTL_M50(DRM_M50_STREAM_CREATE, drm_m50_stream_create)
#define DRM_IOCTL_M50_STREAM_DESTROY DRM_IOCTL_M50(DRM_M50_STREAM_DESTROY, drm_m50_stream_destroy)
#define DRM_IOCTL_M50_STREAM_CONTROL DRM_IOCTL_M50(DRM_M50_STREAM_CONTROL, drm_m50_stream_control)
#define DRM_IOCTL_M50_SUBMIT DRM_IOCTL_M50(DRM_M50_SUBMIT, drm_m50_submit)
#define DRM_IOCTL_M50_WAIT DRM_IOCTL_M50(DRM_M50_WAIT, drm_m50_wait)
#define DRM_IOCTL_M50_RESET DRM_IOCTL_M50(DRM_M50_RESET, drm_m50_reset)
#define DRM_IOCTL_M50_EXCLUSIVE DRM_IOCTL_M50(DRM_M50_EXCLUSIVE, drm_m50_exclusive)
#define DRM_IOCTL_M50_LINKS DRM_IOCTL_M50(DRM_M50_LINKS, drm_m50_links)
#define DRM_IOCTL_M50_SUBMIT_LINKED DRM_IOCTL_M50(DRM_M50_SUBMIT_LINKED, drm_m50_submit_linked)
#define DRM_IOCTL_M50_BO_NAMES DRM_IOCTL_M50(DRM_M50_BO_NAMES, drm_m50_bo_names)
#define DRM_IOCTL_M50_STREAM_HANG DRM_IOCTL_M50(DRM_M50_STREAM_HANG, drm_m50_stream_hang)

#if defined(__cplusplus)
}
#endif

#endif /* _UAPI_M50_ACCEL_H_ */
