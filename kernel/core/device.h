/* SPDX-License-Identifier: GPL-2.0-only */
/* One chip: the scheduler and the recovery state machine, joined to the hardware. */
#ifndef M50_CORE_DEVICE_H
#define M50_CORE_DEVICE_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/workqueue.h>

#include <drm/drm_device.h>
#include <drm/drm_mm.h>

#include "params.h"
#include "piece.h"
#include "sched.h"

struct m50_client;
struct m50_device;

/* The start of the free DDR belongs to the self-test. */
#define M50_SELFTEST_DDR	SZ_128K
#define M50_SELFTEST_FIRMWARE	"houmo/m50-selftest.bin"

#define M50_SENSOR_PERIOD_MS	1000

/* Who decides whether a fault is answered with a reset. */
enum m50_auto_reset {
	M50_AUTO_RESET_CLIENT,
	M50_AUTO_RESET_ALWAYS,
	M50_AUTO_RESET_NEVER,
};

/**
 * struct m50_observer - Told of recoveries and events, under the scheduler's lock.
 * @began: The state has become M50_STATE_RESETTING.
 * @faulted: Work has stopped and nothing is reset yet. @dump is NULL if the
 *           chip does not answer.
 * @refused: There will be no reset, at the wish of @owner, or of the
 *           administrator if that is NULL.
 * @ended: The recovery is over.
 * @noted: As m50_sched_ops.note.
 * @detail: As m50_sched_ops.detail.
 */
struct m50_observer {
	void (*began)(struct m50_device *mdev);
	void (*faulted)(struct m50_device *mdev, const struct m50_hw_dump *dump);
	void (*refused)(struct m50_device *mdev, const struct m50_owner *owner);
	void (*ended)(struct m50_device *mdev, const struct m50_outcome *outcome);
	void (*noted)(struct m50_device *mdev, const struct drm_m50_event *event,
		      const struct m50_caller *caller);
	enum m50_detail (*detail)(struct m50_device *mdev, const struct m50_job *job);
};

/**
 * struct m50_engine_state - What runs the scheduler.
 * @timer: Calls the watchdog.
 * @armed: When it does; KTIME_MAX if it is off.
 * @wake: Lets woken streams look at their fences and gangs.
 * @wq: The queue of @deferred.
 * @deferred: Goes on with what a hold of the lock had no budget for.
 * @reap: Frees what the scheduler is done with.
 * @reap_lock: Held while that goes on.
 * @pieces: What each channel was last given.
 */
struct m50_engine_state {
	struct hrtimer timer;
	ktime_t armed;
	struct irq_work wake;
	struct workqueue_struct *wq;
	struct work_struct deferred;
	struct delayed_work reap;
	struct mutex reap_lock; /* see above */
	struct m50_piece pieces[M50_CHANNELS];
};

/**
 * struct m50_selftest - What the self-test needs, so that it never allocates.
 * @ddr: Chip address of its DDR.
 * @host: What it sends there, followed by what comes back.
 * @host_dma: DMA address of @host.
 * @code_size: Bytes of the known-good kernel; 0 if there is none.
 * @runs: Makes the data of each run differ.
 */
struct m50_selftest {
	u64 ddr;
	void *host;
	dma_addr_t host_dma;
	u32 code_size;
	u32 runs;
};

/**
 * struct m50_sensor - The latest reading. The scheduler's lock protects it.
 * @temperature: As from m50_chip_temperature().
 * @expires: When it is too old, in CLOCK_BOOTTIME.
 */
struct m50_sensor {
	long temperature;
	ktime_t expires;
};

/**
 * struct m50_links - The link worker's own state.
 * @link: In the list of all chips.
 * @wq: Its queue.
 * @work: The worker.
 * @retry: Has it train a broken link again.
 * @retry_ms: How long until the next such try.
 * @trained: It has trained once.
 * @survey: The next training is to try every side. Under m50_gang_lock.
 * @surveying: The worker has taken that on.
 * @unused: A bit for each side that then proved to have no clock.
 */
struct m50_links {
	struct list_head link;
	struct workqueue_struct *wq;
	struct work_struct work;
	struct delayed_work retry;
	unsigned int retry_ms;
	bool trained;
	bool survey;
	bool surveying;
	u32 unused;
};

/**
 * struct m50_memory - The DDR that buffers can have.
 * @lock: Protects @mm and @used.
 * @mm: Its allocator, in chip addresses.
 * @total: Bytes.
 * @used: Bytes allocated.
 * @zeroes: A source of zeroes for new buffers.
 */
struct m50_memory {
	struct mutex lock; /* see above */
	struct drm_mm mm;
	u64 total;
	u64 used;
	struct m50_map zeroes;
};

/**
 * struct m50_device - One chip. It outlives its PCI function while files are open.
 * @drm: Its DRM device.
 * @hw: Its hardware. Only a live scheduler and the recovery worker touch it.
 * @fuses: Its memory size and cores.
 * @features: M50_FEATURE_* bits.
 * @sched: Its scheduler.
 * @engine: What runs that.
 * @recovery: Its state.
 * @wq: The ordered queue of @recover_work.
 * @recover_work: The recovery worker.
 * @thaw_work: Gives a frozen chip up if the PCI core does not come back to it.
 * @auto_reset: The administrator's choice.
 * @observer: Told of recoveries, or NULL. Under the scheduler's lock.
 * @dump: The worker's room for registers.
 * @reset_error: Why a rung last failed, or NULL. Under the scheduler's lock.
 * @selftest: The self-test.
 * @sensor: Its temperature.
 * @links: What tends its links.
 * @memory: Device memory.
 * @maps: Host memory that is mapped for it.
 * @dma_stuck: The driver has left, and a channel may still reach its memory.
 * @clients_lock: Protects the rest, and what each client holds. Recovery takes it.
 * @clients: The open files.
 * @users: Open files that use the chip.
 * @exclusive: The one that holds it, or NULL.
 */
struct m50_device {
	struct drm_device drm;
	struct m50_hw hw;
	struct m50_fuses fuses;
	u64 features;

	struct m50_sched sched;
	struct m50_engine_state engine;

	struct m50_recovery recovery;
	struct workqueue_struct *wq;
	struct work_struct recover_work;
	struct delayed_work thaw_work;
	enum m50_auto_reset auto_reset;
	const struct m50_observer *observer;
	struct m50_hw_dump dump;
	const char *reset_error;
	struct m50_selftest selftest;
	struct m50_sensor sensor;

	struct m50_links links;
	struct m50_memory memory;
	struct m50_maps maps;
	bool dma_stuck;

	struct mutex clients_lock; /* see above */
	struct list_head clients;
	unsigned int users;
	struct m50_client *exclusive;
};

static inline struct m50_device *to_m50_device(struct drm_device *drm)
{
	return container_of(drm, struct m50_device, drm);
}

/* device.c */
int m50_device_init(struct m50_device *mdev, struct pci_dev *pdev);
void m50_device_stop(struct m50_device *mdev);
void m50_device_fini(struct m50_device *mdev);

/* engine.c */
int m50_engine_init(struct m50_device *mdev);
int m50_engine_start(struct m50_device *mdev);
void m50_engine_stop(struct m50_device *mdev);
void m50_engine_fini(struct m50_device *mdev);
void m50_engine_finish_failing(struct m50_device *mdev);
void m50_engine_reap(struct m50_device *mdev);

/* links.c */
int m50_links_add(struct m50_device *mdev);
void m50_links_remove(struct m50_device *mdev);
void m50_links_recovered(struct m50_device *mdev, const struct m50_outcome *outcome);
void m50_links_retrain(struct m50_device *mdev);
void m50_links_look(struct m50_device *mdev);
int m50_links_settle(void);
void m50_links_query(struct m50_device *mdev, struct drm_m50_links *links);

/* reset.c */
void m50_reset_init(struct m50_device *mdev);
void m50_reset_request(struct m50_device *mdev, u32 causes);
void m50_reset_flush(struct m50_device *mdev);
int m50_reset_manual(struct m50_device *mdev, bool full, struct m50_outcome *outcome);
void m50_reset_park(struct m50_device *mdev, u32 causes);
void m50_reset_unpark(struct m50_device *mdev, u32 causes);
void m50_reset_check_bus(struct m50_device *mdev);
enum drm_m50_state m50_reset_state(struct m50_device *mdev);

/* selftest.c */
int m50_selftest_init(struct m50_device *mdev, u64 ddr);
int m50_selftest_run(struct m50_device *mdev, const char **why);

/* sensor.c */
int m50_sensor_temperature(struct m50_device *mdev, long *value);

#endif
