// SPDX-License-Identifier: GPL-2.0-only
/* The ctl node, of which the host has one: locks on chips, and their places among linked ones. */

#include <linux/slab.h>

#include "chip.h"
#include "core/lease.h"
#include "core/status.h"
#include "ctl.h"
#include "refusals.h"

/**
 * struct xh2a_locker - A process that has opened the node.
 * @link: In xh2a_lockers. This and @files are under xh2a_lockers_mutex.
 * @files: How many such files are open.
 * @process: The process.
 * @lease: Its locks.
 * @waiting: Its threads that are waiting for some.
 */
struct xh2a_locker {
	struct list_head link;
	unsigned int files;
	struct pid *process;
	struct m50_lease *lease;
	atomic_t waiting;
};

struct xh2a_ctl {
	struct xh2a_file file;
	struct xh2a_locker *locker;
};

/* The chips that a request names, with a reference to each. */
struct xh2a_chip_set {
	unsigned int count;
	struct xh2a_chip *chips[XH2A_MAX_CHIPS];
	struct m50_device *mdevs[XH2A_MAX_CHIPS];
};

static DEFINE_MUTEX(xh2a_lockers_mutex);
static LIST_HEAD(xh2a_lockers);

static struct xh2a_ctl *to_xh2a_ctl(struct xh2a_file *file)
{
	return container_of(file, struct xh2a_ctl, file);
}

static struct xh2a_locker *xh2a_ctl_locker(void)
{
	struct xh2a_locker *locker;

	list_for_each_entry(locker, &xh2a_lockers, link) {
		if (locker->process == task_tgid(current))
			return locker;
	}

	locker = kzalloc(sizeof(*locker), GFP_KERNEL_ACCOUNT);
	if (locker)
		locker->lease = m50_lease_create();
	if (!locker || !locker->lease) {
		kfree(locker);
		return NULL;
	}
	locker->process = get_pid(task_tgid(current));
	list_add(&locker->link, &xh2a_lockers);
	return locker;
}

static int xh2a_ctl_open(struct xh2a_file *file)
{
	struct xh2a_ctl *ctl = to_xh2a_ctl(file);

	guard(mutex)(&xh2a_lockers_mutex);
	ctl->locker = xh2a_ctl_locker();
	if (!ctl->locker)
		return -ENOMEM;
	ctl->locker->files++;
	return 0;
}

static void xh2a_ctl_release(struct xh2a_file *file)
{
	struct xh2a_locker *locker = to_xh2a_ctl(file)->locker;

	guard(mutex)(&xh2a_lockers_mutex);
	if (--locker->files)
		return;
	list_del(&locker->link);
	m50_lease_destroy(locker->lease);
	put_pid(locker->process);
	kfree(locker);
}

/* Brings either form of the request into @lock and @words. */
static int xh2a_ctl_read(struct xh2a_call *call, struct xh2a_lock *lock, u64 *words)
{
	const struct xh2a_lock_old *old = &call->arg.lock_old;
	struct xh2a_lock __user *user = call->user;

	if (_IOC_SIZE(call->cmd) == sizeof(*old)) {
		*lock = (struct xh2a_lock){ 64, old->flags, old->timeout_ms, old->reserved };
		*words = old->chips;
		return 0;
	}

	*lock = call->arg.lock;
	if (!lock->bits || lock->bits > XH2A_MAX_CHIPS)
		return xh2a_refuse(call, -EINVAL, "a bitmap of no bits, or of more than 256");
	if (copy_from_user(words, user->chips, DIV_ROUND_UP(lock->bits, 64) * sizeof(*words)))
		return -EFAULT;
	return 0;
}

static int xh2a_ctl_collect(struct xh2a_call *call, const u64 *words, u32 bits,
			    struct xh2a_chip_set *set)
{
	bool absent = false;
	u32 number;

	for (number = 0; number < XH2A_MAX_CHIPS; number++) {
		struct xh2a_chip *chip;

		if (!(words[number / 64] & BIT_ULL(number % 64)))
			continue;
		if (number >= bits)
			return xh2a_refuse(call, -EINVAL, "a bit past the bitmap's end");

		chip = xh2a_chip_get(number);
		absent |= !chip;
		if (chip) {
			set->chips[set->count] = chip;
			set->mdevs[set->count++] = chip->mdev;
		}
	}
	if (absent)
		return xh2a_refuse(call, -ENODEV, "there is no such chip");
	return set->count ? 0 : xh2a_refuse(call, -EINVAL, "no chip is named");
}

static bool xh2a_ctl_trains(const struct xh2a_chip_set *set)
{
	struct m50_links_status links;
	unsigned int i;

	for (i = 0; i < set->count; i++) {
		m50_status_links(set->mdevs[i], &links);
		if (links.side[M50_SIDE_LEFT].state == M50_LINK_TRAINING ||
		    links.side[M50_SIDE_RIGHT].state == M50_LINK_TRAINING)
			return true;
	}
	return false;
}

static int xh2a_ctl_lock(struct xh2a_locker *locker, const struct xh2a_lock *lock,
			 const struct xh2a_chip_set *set)
{
	long timeout = lock->timeout_ms ? msecs_to_jiffies(lock->timeout_ms) : MAX_SCHEDULE_TIMEOUT;
	int ret;

	if (lock->flags & XH2A_LOCK_NOWAIT) {
		if (atomic_read(&locker->waiting))
			return -EBUSY;
		if (xh2a_ctl_trains(set))
			return -EAGAIN;
		return m50_lease_lock(locker->lease, set->mdevs, set->count, 0);
	}

	atomic_inc(&locker->waiting);
	ret = xh2a_ctl_trains(set) ? m50_status_check_links(set->mdevs[0], true) : 0;
	ret = ret ?: m50_lease_lock(locker->lease, set->mdevs, set->count, timeout);
	atomic_dec(&locker->waiting);
	return ret == -EBUSY ? -ETIMEDOUT : ret;
}

static int xh2a_ctl_lock_or_unlock(struct xh2a_call *call)
{
	struct xh2a_locker *locker = to_xh2a_ctl(call->file)->locker;
	bool locks = _IOC_NR(call->cmd) == _IOC_NR(XH2A_CTL_LOCK_DEV);
	u64 words[XH2A_MAX_CHIPS / 64] = {};
	struct xh2a_chip_set *set;
	struct xh2a_lock lock;
	int ret;

	if (locker->process != task_tgid(current))
		return xh2a_refuse(call, -EPERM, "another process opened the file");
	ret = xh2a_ctl_read(call, &lock, words);
	if (ret)
		return ret;
	if (lock.reserved ||
	    (locks ? lock.flags & ~XH2A_LOCK_NOWAIT : lock.flags | lock.timeout_ms))
		return xh2a_refuse(call, -EINVAL, "an unknown flag or field");

	set = kzalloc(sizeof(*set), GFP_KERNEL_ACCOUNT);
	if (!set)
		return -ENOMEM;
	ret = xh2a_ctl_collect(call, words, lock.bits, set);
	if (!ret)
		ret = locks ? xh2a_ctl_lock(locker, &lock, set) :
			      m50_lease_unlock(locker->lease, set->mdevs, set->count);
	while (set->count--)
		xh2a_chip_put(set->chips[set->count]);
	kfree(set);
	return ret == -EPERM ? xh2a_refuse(call, ret, "the process has not locked those") : ret;
}

/* The driver trains the links unasked. */
static int xh2a_ctl_init_links(struct xh2a_call *call)
{
	return 0;
}

static u32 xh2a_ctl_count_chains(void)
{
	struct m50_links_status links;
	struct xh2a_chip *chip;
	u32 number, chains = 0;

	for (number = 0; (chip = xh2a_chip_next(number)); xh2a_chip_put(chip)) {
		m50_status_links(chip->mdev, &links);
		chains = max(chains, links.group + 1);
		number = chip->number + 1;
	}
	return chains;
}

static int xh2a_ctl_get_chain(struct xh2a_call *call)
{
	struct xh2a_chip *chip __free(xh2a_chip) = xh2a_chip_get(call->arg.ctc_get.chip);
	struct m50_links_status links;
	int ret;

	if (!chip)
		return xh2a_refuse(call, -ENODEV, "there is no such chip");
	ret = m50_status_check_links(chip->mdev, true);
	if (ret)
		return ret;

	m50_status_links(chip->mdev, &links);
	call->arg.ctc_get.info = (struct xh2a_chain){
		.position = links.position,
		.chain = links.group,
		.size = links.size,
		.chains = xh2a_ctl_count_chains(),
		.single = links.size == 1,
	};
	return xh2a_reply(call);
}

static const struct xh2a_request xh2a_ctl_requests[] = {
	{ XH2A_CTL_LOCK_DEV, xh2a_ctl_lock_or_unlock },
	{ XH2A_CTL_UNLOCK_DEV, xh2a_ctl_lock_or_unlock },
	{ XH2A_CTL_LOCK_DEV_OLD, xh2a_ctl_lock_or_unlock },
	{ XH2A_CTL_UNLOCK_DEV_OLD, xh2a_ctl_lock_or_unlock },
	{ XH2A_CTL_CTC_INIT, xh2a_ctl_init_links, XH2A_UNREAD },
	{ XH2A_CTL_CTC_GET, xh2a_ctl_get_chain },
	{}
};

const struct xh2a_kind xh2a_ctl_kind = {
	.class_name = "xh2a_ctl",
	.groups = xh2a_refusals_groups,
	.file_size = sizeof(struct xh2a_ctl),
	.open = xh2a_ctl_open,
	.release = xh2a_ctl_release,
	.requests = xh2a_ctl_requests,
	.unknown = -ENOTTY,
};
