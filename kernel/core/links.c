// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tending the chip links. Each chip has a worker that trains its own, in the
 * background and beside the other chips' workers. A link is judged by whichever
 * end finishes last, so the order of probes does not matter.
 *
 * A failed gang waits for these workers, so they never wait for memory.
 */

#include <linux/random.h>

#include "device.h"
#include "note.h"

/* Runs fail if a link that was up is given up, and wait while any other is tried. */
#define M50_WAIT_UP_MS		1000
#define M50_WAIT_OTHER_MS	100
#define M50_RETRY_MIN_MS	1000
#define M50_RETRY_MAX_MS	32000
#define M50_TODO_TRAINING	(M50_TODO_FLUSH | M50_TODO_TRAIN)

/*
 * The chips, in PCI order. Whoever changes the list, a link's state or a peer
 * holds both this mutex and m50_gang_lock; either is enough to read them.
 */
static LIST_HEAD(m50_links_chips);
static DEFINE_MUTEX(m50_links_mutex);
static DECLARE_WAIT_QUEUE_HEAD(m50_links_settled);

static struct m50_device *m50_links_device(struct m50_node *node)
{
	return container_of(node, struct m50_device, sched.node);
}

static const char *m50_links_side_name(unsigned int side)
{
	return side == M50_SIDE_LEFT ? "left" : "right";
}

static void m50_links_number_chain(struct m50_node *first, u32 group)
{
	struct m50_node *node;
	u32 size = 0, position = 0;

	for (node = first; node && (!size || node != first); node = node->side[M50_SIDE_RIGHT].peer)
		size++;

	for (node = first; position < size; node = node->side[M50_SIDE_RIGHT].peer, position++) {
		if (node->position != position)
			m50_node_ask(&m50_links_device(node)->sched, M50_TODO_LOOK);
		node->group = group;
		node->position = position;
		node->size = size;
	}
}

/* A ring, which no card is known to have, counts as a chain from its lowest address. */
static void m50_links_number(void)
{
	struct m50_device *mdev;
	u32 group = 0;

	list_for_each_entry(mdev, &m50_links_chips, links.link)
		mdev->sched.node.size = 0;

	list_for_each_entry(mdev, &m50_links_chips, links.link) {
		if (!mdev->sched.node.side[M50_SIDE_LEFT].peer)
			m50_links_number_chain(&mdev->sched.node, group++);
	}
	list_for_each_entry(mdev, &m50_links_chips, links.link) {
		if (!mdev->sched.node.size)
			m50_links_number_chain(&mdev->sched.node, group++);
	}
}

/* Begins an access, and returns whether @side is fit for it. */
static bool m50_links_reach(struct m50_device *mdev, unsigned int side, struct m50_ctc *ctc)
{
	guard(spinlock_irq)(&m50_gang_lock);
	m50_ctc_begin(ctc, &mdev->hw);
	return mdev->sched.node.side[side].started;
}

/* An old word survives training, so the new one is one that the receiver does not hold. */
static bool m50_links_hears(struct m50_ctc *from, unsigned int side, struct m50_ctc *to)
{
	u16 word = m50_ctc_receive(to, !side) ^ get_random_u32_inclusive(1, U16_MAX);

	m50_ctc_send(from, side, word);
	return m50_ctc_receive(to, !side) == word;
}

static struct m50_node *m50_links_find_peer(struct m50_device *mdev, struct m50_ctc *ctc,
					    unsigned int side)
{
	struct m50_device *other;
	struct m50_ctc theirs;

	list_for_each_entry(other, &m50_links_chips, links.link) {
		if (other == mdev || other->sched.node.side[!side].peer ||
		    !m50_links_reach(other, !side, &theirs))
			continue;

		if (m50_links_hears(ctc, side, &theirs) && m50_links_hears(&theirs, !side, ctc))
			return &other->sched.node;

		/* It is being reset, and can look for us afterwards. */
		if (!m50_ctc_lasts(&theirs)) {
			guard(spinlock_irq)(&m50_gang_lock);
			m50_node_ask(&other->sched, M50_TODO_LOOK);
		}
	}
	return NULL;
}

static void m50_links_set(struct m50_node *node, unsigned int side, struct m50_node *peer,
			  u32 width)
{
	struct m50_side *end = &node->side[side];

	end->drops += end->state == M50_LINK_UP && width < M50_LANES;
	end->width = width;
	end->peer = peer;
	if (width)
		end->state = width == M50_LANES ? M50_LINK_UP : M50_LINK_DEGRADED;
	else if (end->state != M50_LINK_NONE)
		end->state = M50_LINK_DOWN;
}

static void m50_links_judge(struct m50_device *mdev, struct m50_ctc *ctc, unsigned int side)
{
	struct m50_node *node = &mdev->sched.node;
	struct m50_side *end = &node->side[side], was = *end;
	struct m50_node *peer = end->peer;
	u32 width;

	if (peer && (peer->doing & M50_TODO_TRAINING))
		return;

	width = end->started ? m50_ctc_width(ctc, side) : 0;
	if (width && !peer)
		peer = m50_links_find_peer(mdev, ctc, side);
	if (!m50_ctc_lasts(ctc))
		return;

	scoped_guard(spinlock_irq, &m50_gang_lock) {
		m50_links_set(node, side, peer, width);
		if (peer)
			m50_links_set(peer, !side, node, width);
		if (peer != was.peer)
			m50_links_number();
		if (was.state == M50_LINK_UP && width < M50_LANES && peer &&
		    !(node->doing & M50_TODO_TRAINING))
			m50_node_ask(&mdev->sched, M50_TODO_TRAIN);
	}

	if (peer && end->state != was.state && (was.peer || width < M50_LANES))
		dev_notice_ratelimited(mdev->drm.dev, "the %s link, to %s, has %u of %u lanes\n",
				       m50_links_side_name(side),
				       dev_name(m50_links_device(peer)->drm.dev), width, M50_LANES);
}

/* Whether a side is down, and more training could change that. */
static bool m50_links_broken(const struct m50_side *end)
{
	return end->state != M50_LINK_UP && (end->peer || end->width);
}

/* Returns a bit for each side that started. */
static u32 m50_links_train(struct m50_device *mdev, struct m50_ctc *ctc, const u32 *wait_ms)
{
	struct m50_links *links = &mdev->links;
	u32 started = 0, unused = links->unused;
	ktime_t start = ktime_get();
	unsigned int side;

	m50_ctc_reset(ctc);
	for (side = 0; side < M50_SIDES; side++) {
		int ret = unused & BIT(side) ? -ENXIO : m50_ctc_start(ctc, side);

		started |= ret ? 0 : BIT(side);
		if (ret == -ENXIO && links->surveying &&
		    mdev->sched.node.side[side].state == M50_LINK_NONE)
			unused |= BIT(side);
	}

	for (side = 0; side < M50_SIDES; side++) {
		if ((started & BIT(side)) && wait_ms[side])
			m50_ctc_wait(ctc, side, wait_ms[side]);
	}
	if (unused == GENMASK(M50_SIDES - 1, 0))
		m50_ctc_power_down(ctc);

	if (m50_ctc_lasts(ctc)) {
		links->unused = unused;
		links->surveying = false;
	}
	m50_note_phase(&mdev->sched, M50_PHASE_TRAIN, M50_RUNG_NONE, start, 0);
	return started;
}

/* Takes the work, if there is any that can be done now, and says how long to give each side. */
static u32 m50_links_begin(struct m50_device *mdev, struct m50_ctc *ctc, u32 *wait_ms)
{
	struct m50_node *node = &mdev->sched.node;
	unsigned int side;

	guard(mutex)(&m50_links_mutex);
	guard(spinlock_irq)(&m50_gang_lock);
	if (node->busy || !m50_ctc_begin(ctc, &mdev->hw))
		return 0;

	node->doing = node->todo;
	node->todo = 0;
	if (mdev->links.survey) {
		mdev->links.survey = false;
		mdev->links.surveying = true;
		mdev->links.unused = 0;
	}
	for (side = 0; side < M50_SIDES && (node->doing & M50_TODO_TRAINING); side++) {
		struct m50_side *end = &node->side[side];

		if (end->state == M50_LINK_UP)
			wait_ms[side] = M50_WAIT_UP_MS;
		else if ((node->doing & M50_TODO_TRAIN) && (!mdev->links.trained || end->state))
			wait_ms[side] = M50_WAIT_OTHER_MS;
		end->retrains += end->state != M50_LINK_NONE;
		end->started = false;
	}
	return node->doing;
}

static void m50_links_end(struct m50_device *mdev, struct m50_ctc *ctc, u32 started)
{
	struct m50_node *node = &mdev->sched.node;
	struct m50_links *links = &mdev->links;
	bool trained = node->doing & M50_TODO_TRAINING, broken = false;
	unsigned int side;

	guard(mutex)(&m50_links_mutex);
	scoped_guard(spinlock_irq, &m50_gang_lock) {
		for (side = 0; side < M50_SIDES && trained && m50_ctc_lasts(ctc); side++) {
			node->side[side].started = started & BIT(side);
			links->trained = true;
		}
	}
	for (side = 0; side < M50_SIDES; side++) {
		m50_links_judge(mdev, ctc, side);
		broken |= m50_links_broken(&node->side[side]);
	}
	m50_ctc_set_id(ctc, node->position);

	if (!broken) {
		cancel_delayed_work(&links->retry);
		links->retry_ms = M50_RETRY_MIN_MS;
	} else if (queue_delayed_work(links->wq, &links->retry,
				      msecs_to_jiffies(links->retry_ms))) {
		links->retry_ms = min(2 * links->retry_ms, M50_RETRY_MAX_MS);
	}

	guard(spinlock_irq)(&m50_gang_lock);
	if (!m50_ctc_lasts(ctc))
		m50_node_ask(&mdev->sched, node->doing);
	node->doing = 0;
	m50_node_wake(node);
}

static void m50_links_work(struct work_struct *work)
{
	struct m50_device *mdev = container_of(work, struct m50_device, links.work);
	bool cookie = dma_fence_begin_signalling();
	struct m50_ctc ctc;
	u32 wait_ms[M50_SIDES] = {}, todo = m50_links_begin(mdev, &ctc, wait_ms);

	if (todo)
		m50_links_end(mdev, &ctc,
			      todo & M50_TODO_TRAINING ? m50_links_train(mdev, &ctc, wait_ms) : 0);
	/* Work that is left undone then waits until the chip has recovered. */
	if (m50_bar_gone(&mdev->hw))
		m50_reset_check_bus(mdev);
	dma_fence_end_signalling(cookie);
	wake_up_all(&m50_links_settled);
}

static void m50_links_retry(struct work_struct *work)
{
	struct m50_device *mdev = container_of(work, struct m50_device, links.retry.work);
	struct m50_side *side = mdev->sched.node.side;

	guard(spinlock_irq)(&m50_gang_lock);
	if (m50_links_broken(&side[M50_SIDE_LEFT]) || m50_links_broken(&side[M50_SIDE_RIGHT]))
		m50_node_ask(&mdev->sched, M50_TODO_TRAIN);
}

/* Trains both sides again, as soon as no gang has them. */
void m50_links_retrain(struct m50_device *mdev)
{
	guard(spinlock_irq)(&m50_gang_lock);
	mdev->links.survey = true;
	m50_node_ask(&mdev->sched, M50_TODO_TRAIN);
}

/* Under the scheduler's lock. An IPU reset leaves the links alone; the deeper ones do not. */
void m50_links_recovered(struct m50_device *mdev, const struct m50_outcome *outcome)
{
	struct m50_node *node = &mdev->sched.node;
	struct m50_side *end;

	guard(spinlock)(&m50_gang_lock);
	for (end = node->side; end < node->side + M50_SIDES; end++) {
		end->started &= !outcome->memory_lost;
		if (outcome->memory_lost ||
		    ((outcome->causes & M50_CAUSES_MANUAL) && m50_links_broken(end)))
			node->todo |= M50_TODO_TRAIN;
	}

	if (outcome->state == M50_STATE_READY) {
		m50_ctc_allow(&mdev->hw, true);
		m50_node_ask(&mdev->sched, 0);
	}
}

static bool m50_links_all_settled(void)
{
	struct m50_device *mdev;
	struct m50_ctc ctc;

	guard(spinlock_irq)(&m50_gang_lock);
	list_for_each_entry(mdev, &m50_links_chips, links.link) {
		const struct m50_node *node = &mdev->sched.node;

		if (node->doing || (node->todo && !node->busy && m50_ctc_begin(&ctc, &mdev->hw)))
			return false;
	}
	return true;
}

/* Notices a change of the lanes, and has the worker deal with it. */
void m50_links_look(struct m50_device *mdev)
{
	struct m50_node *node = &mdev->sched.node;
	struct m50_ctc ctc;
	unsigned int side;

	guard(spinlock_irq)(&m50_gang_lock);
	if (node->todo || node->doing || !m50_ctc_begin(&ctc, &mdev->hw))
		return;

	for (side = 0; side < M50_SIDES; side++) {
		const struct m50_side *end = &node->side[side];

		if (end->started && !(end->peer && end->peer->doing) &&
		    (m50_ctc_width(&ctc, side) != end->width || m50_bar_gone(&mdev->hw)))
			m50_node_ask(&mdev->sched, M50_TODO_LOOK);
	}
}

/* Waits until no chip that is ready has training or discovery left to do. */
int m50_links_settle(void)
{
	return wait_event_interruptible(m50_links_settled, m50_links_all_settled());
}

void m50_links_query(struct m50_device *mdev, struct drm_m50_links *links)
{
	struct m50_node *node = &mdev->sched.node;
	struct m50_ctc ctc;
	unsigned int side;
	bool pending;

	guard(spinlock_irq)(&m50_gang_lock);
	pending = (node->todo || node->doing) && m50_ctc_begin(&ctc, &mdev->hw);
	links->group = node->group;
	links->position = node->position;
	links->size = node->size;
	for (side = 0; side < M50_SIDES; side++) {
		const struct m50_side *end = &node->side[side];
		struct drm_m50_link *link = &links->side[side];

		*link = (struct drm_m50_link){ end->state, end->width, end->drops, end->retrains };
		if (pending && (end->state == M50_LINK_UP || !mdev->links.trained))
			link->state = M50_LINK_TRAINING;
		if (end->peer)
			strscpy(link->peer, dev_name(m50_links_device(end->peer)->drm.dev),
				sizeof(link->peer));
	}
}

static u64 m50_links_address(struct m50_device *mdev)
{
	struct pci_dev *pdev = mdev->hw.pdev;

	return (u64)pci_domain_nr(pdev->bus) << 16 | pci_dev_id(pdev);
}

/* Before the chip's first self-test, after which it trains. */
int m50_links_add(struct m50_device *mdev)
{
	struct m50_links *links = &mdev->links;
	struct m50_device *next;

	links->wq = alloc_ordered_workqueue("m50-ctc-%s", WQ_MEM_RECLAIM | WQ_HIGHPRI,
					    dev_name(mdev->drm.dev));
	if (!links->wq)
		return -ENOMEM;
	INIT_WORK(&links->work, m50_links_work);
	INIT_DELAYED_WORK(&links->retry, m50_links_retry);
	links->retry_ms = M50_RETRY_MIN_MS;
	links->survey = true;

	guard(mutex)(&m50_links_mutex);
	guard(spinlock_irq)(&m50_gang_lock);
	mdev->sched.node.todo = M50_TODO_TRAIN;
	list_for_each_entry(next, &m50_links_chips, links.link) {
		if (m50_links_address(next) > m50_links_address(mdev))
			break;
	}
	list_add_tail(&links->link, &next->links.link);
	m50_links_number();
	return 0;
}

/* Its jobs have ended, and access to its link registers too. Its chain splits. */
void m50_links_remove(struct m50_device *mdev)
{
	struct m50_node *node = &mdev->sched.node;
	unsigned int side;

	scoped_guard(mutex, &m50_links_mutex) {
		guard(spinlock_irq)(&m50_gang_lock);
		list_del(&mdev->links.link);
		for (side = 0; side < M50_SIDES; side++) {
			struct m50_node *peer = node->side[side].peer;

			if (!peer)
				continue;
			node->side[side].peer = NULL;
			peer->side[!side].peer = NULL;
			m50_node_ask(&m50_links_device(peer)->sched, M50_TODO_LOOK);
		}
		m50_links_number();
	}

	/* Without access the worker does nothing, once it has finished what it was at. */
	flush_work(&mdev->links.work);
	cancel_delayed_work_sync(&mdev->links.retry);
	destroy_workqueue(mdev->links.wq);
}
