/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_MEM_DMA_H
#define M50_CORE_MEM_DMA_H

#include "core/base/base.h"
#include "core/base/poll.h"
#include "hw/types.h"

#define M50_MAX_DMA_FAULTS	3

/* System DMA's one channel follows those of host DMA. */
#define M50_DMA_ON_CHIP		M50_CHANNELS
#define M50_DMA_CHANNELS	(M50_DMA_ON_CHIP + 1)

/* Each has its own channels and its own queue. */
enum m50_way {
	M50_WAY_TO_CHIP,
	M50_WAY_FROM_CHIP,
	M50_WAY_ON_CHIP,
	M50_WAYS
};

struct m50_dma;
struct m50_dma_request;
struct m50_map;

/*
 * A range of host memory, and the chip address that it is copied to or from. A copy
 * within the chip has no map, and its offset is the chip address of its source.
 */
struct m50_copy {
	struct m50_map *map;
	u64 offset;
	u64 chip;
	u64 size;
};

/**
 * struct m50_dma_request_ops - How a copy calls back whoever asked for it, under the lock.
 * @done: Called once, with the outcome. Returns the steps of the budget that it took.
 * @describe: Says in the @event of one transfer whose it is. Returns the caller.
 */
struct m50_dma_request_ops {
	int (*done)(struct m50_dma_request *request, int status);
	const struct m50_caller *(*describe)(struct m50_dma_request *request,
					     struct drm_m50_event *event);
};

/**
 * struct m50_dma_request - A copy under way, in transfers on any number of channels.
 * @link: In one of the lists of &struct m50_dma; empty when the copy is not queued.
 * @ops: Its callbacks.
 * @ref: Keeps both ends alive. A channel takes a reference while it runs.
 * @copy: What to copy.
 * @generation: If not 0, the copy ends early unless this is that of device memory.
 * @to_chip: Which way, unless it is @on_chip.
 * @on_chip: It is for system DMA. It ends with -EAGAIN, done in part or not at all, if
 *           that engine fails or is out of use. No channel then refers to it.
 * @repeats: It is @on_chip, and all its transfers read from the start of the source.
 * @urgent: It carries results, and goes on while the chip drains.
 * @faulted: One of its transfers timed out or aborted since the last reset.
 * @faults: Resets that it has caused, along with the earlier copies of its job.
 * @busy: Its transfers on channels.
 * @issued: Bytes given to channels.
 */
struct m50_dma_request {
	struct list_head link;
	const struct m50_dma_request_ops *ops;
	struct m50_lazy_ref *ref;
	struct m50_copy copy;
	u64 generation;
	bool to_chip;
	bool on_chip;
	bool repeats;
	bool urgent;
	bool faulted;
	unsigned int faults;
	unsigned int busy;
	u64 issued;
};

/**
 * struct m50_channel - A DMA channel in use.
 * @request: Its copy; NULL if that was failed while the channel could not be stopped, and
 *           after m50_dma_hold().
 * @ref: The memory that it may touch.
 * @offset: Where it begins in its copy.
 * @size: Its bytes.
 * @started: When it was started.
 * @poll_at: When to look at it next.
 * @halted: When its transfer within the chip was given up and told to stop, or 0.
 */
struct m50_channel {
	struct m50_dma_request *request;
	struct m50_lazy_ref *ref;
	u64 offset;
	u32 size;
	ktime_t started;
	ktime_t poll_at;
	ktime_t halted;
};

/**
 * struct m50_dma_ops - The channels' hardware. All run under the chip's lock.
 * @start: Start as much of @request, from m50_dma_request.issued on, as one transfer
 *         can take. Returns the bytes, and as @cpu_bytes those that the CPU had to copy
 *         or to maintain its caches for.
 * @poll: As m50_hdma_poll().
 * @end: Let the CPU see what the finished transfer wrote. Returns as @cpu_bytes.
 * @try_stop: As m50_sysdma_try_stop().
 * @sysdma_lost: Tell the operator @why system DMA has been taken out of use.
 */
struct m50_dma_ops {
	u64 (*start)(struct m50_dma *dma, unsigned int chan, const struct m50_dma_request *request,
		     u32 *cpu_bytes);
	int (*poll)(struct m50_dma *dma, unsigned int chan);
	u32 (*end)(struct m50_dma *dma, unsigned int chan);
	int (*try_stop)(struct m50_dma *dma);
	void (*sysdma_lost)(struct m50_dma *dma, const char *why);
};

/**
 * struct m50_dma - A chip's DMA channels, and the copies that share them.
 * @base: The chip, whose lock protects all this.
 * @ops: The hardware.
 * @queued: Copies under way, by &enum m50_way.
 * @paused: Those that wait for the end of a recovery.
 * @faulted: Those that have caused it. On a dead chip, all that have yet to fail.
 * @channels: The channels.
 * @busy: Those in use.
 * @done: Those of them that have finished, and wait for m50_dma_collect().
 * @stuck: Those of them that need a reset, and are no longer watched.
 * @poll: Whether the interrupts of host DMA arrive.
 * @sysdma_poll: Whether those of system DMA do.
 * @sysdma_faults: Its faults since it last passed the self-test.
 * @sysdma_off: It is out of use.
 */
struct m50_dma {
	struct m50_base *base;
	const struct m50_dma_ops *ops;
	struct list_head queued[M50_WAYS];
	struct list_head paused[M50_WAYS];
	struct list_head faulted;
	struct m50_channel channels[M50_DMA_CHANNELS];
	unsigned long busy;
	unsigned long done;
	unsigned long stuck;
	struct m50_poll poll;
	struct m50_poll sysdma_poll;
	unsigned int sysdma_faults;
	bool sysdma_off;
};

static inline bool m50_dma_pending(const struct m50_dma_request *request)
{
	return !list_empty(&request->link);
}

/* Whether no transfer is left that could still finish. */
static inline bool m50_dma_drained(const struct m50_dma *dma)
{
	return dma->busy == dma->stuck;
}

void m50_dma_init(struct m50_dma *dma, struct m50_base *base, const struct m50_dma_ops *ops);

/* The others need the chip's lock. */
void m50_dma_queue(struct m50_dma *dma, struct m50_dma_request *request);
void m50_dma_cut_short(struct m50_dma_request *request);
void m50_dma_withdraw(struct m50_dma_request *request);
void m50_dma_issue(struct m50_dma *dma);
unsigned long m50_dma_look(struct m50_dma *dma, ktime_t now, ktime_t due, u32 *causes);
void m50_dma_collect(struct m50_dma *dma);
void m50_dma_hold(struct m50_dma *dma, unsigned int chan, struct m50_lazy_ref *ref);
void m50_dma_stopped(struct m50_dma *dma);
unsigned int m50_dma_to_blame(struct m50_dma *dma, struct m50_dma_request *found[M50_CHANNELS]);
void m50_dma_judge_sysdma(struct m50_dma *dma, const char *error);
void m50_dma_resume(struct m50_dma *dma);
void m50_dma_fail(struct m50_dma *dma);

#endif
