// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tending the chip links. Each chip has a worker that trains its own, in the
 * background and beside the other chips' workers. A link is judged by whichever
 * end finishes last, so the order of probes does not matter.
 *
 * A failed linked job waits for these workers, so they never wait for memory.
 */

#include <linux/dma-fence.h>
#include <linux/random.h>

#include "core/base/event.h"
#include "hw/bar.h"
#include "lease.h"
#include "linked.h"
#include "topology.h"

/* Runs fail if a link that was up is given up, and wait while any other is tried. */
#define M50_WAIT_UP_MS		1000
#define M50_WAIT_OTHER_MS	100
#define M50_RETRY_MIN_MS	1000
#define M50_RETRY_MAX_MS	32000U
#define M50_LINKS_TRAINING	(M50_LINKS_FLUSH | M50_LINKS_TRAIN)

/*
 * The chips, in PCI order. Whoever changes the list, a link's state or a peer
 * holds both this mutex and m50_links_lock; either is enough to read them.
 */
static LIST_HEAD(m50_topology_chips);
static DEFINE_MUTEX(m50_topology_mutex);
static DECLARE_WAIT_QUEUE_HEAD(m50_topology_settled);

static struct device *m50_topology_dev(const struct m50_links *links)
{
	return &links->hw->pdev->dev;
}

static const char *m50_topology_side_name(unsigned int side)
{
	return side == M50_SIDE_LEFT ? "left" : "right";
}

static void m50_topology_number_chain(struct m50_links *first, u32 group)
{
	struct m50_links *links;
	u32 size = 0, position = 0;

	for (links = first; links && (!size || links != first);
	     links = links->side[M50_SIDE_RIGHT].peer)
		size++;

	for (links = first; position < size; links = links->side[M50_SIDE_RIGHT].peer, position++) {
		if (links->position != position)
			m50_links_ask(links, M50_LINKS_LOOK);
		links->group = group;
		links->position = position;
		links->size = size;
	}
}

/* A ring, which no card is known to have, counts as a chain from its lowest address. */
static void m50_topology_number(void)
{
	struct m50_links *links;
	u32 group = 0;

	list_for_each_entry(links, &m50_topology_chips, link)
		links->size = 0;

	list_for_each_entry(links, &m50_topology_chips, link) {
		if (!links->side[M50_SIDE_LEFT].peer)
			m50_topology_number_chain(links, group++);
	}
	list_for_each_entry(links, &m50_topology_chips, link) {
		if (!links->size)
			m50_topology_number_chain(links, group++);
	}
}

/* Begins an access, and returns whether @side is fit for it. */
static bool m50_topology_reach(struct m50_links *links, unsigned int side, struct m50_ctc *ctc)
{
	guard(spinlock_irq)(&m50_links_lock);
	m50_ctc_begin(ctc, links->hw);
	return links->side[side].started;
}

/* An old word survives training, so the new one is one that the receiver does not hold. */
static bool m50_topology_hears(struct m50_ctc *from, unsigned int side, struct m50_ctc *to)
{
	u16 word = m50_ctc_receive(to, !side) ^ get_random_u32_inclusive(1, U16_MAX);

	m50_ctc_send(from, side, word);
	return m50_ctc_receive(to, !side) == word;
}

static struct m50_links *m50_topology_find_peer(struct m50_links *links, struct m50_ctc *ctc,
						unsigned int side)
{
	struct m50_links *other;
	struct m50_ctc theirs;

	list_for_each_entry(other, &m50_topology_chips, link) {
		if (other == links || other->side[!side].peer ||
		    !m50_topology_reach(other, !side, &theirs))
			continue;

		if (m50_topology_hears(ctc, side, &theirs) &&
		    m50_topology_hears(&theirs, !side, ctc))
			return other;

		/* It is being reset, and can look for us afterwards. */
		if (!m50_ctc_lasts(&theirs)) {
			guard(spinlock_irq)(&m50_links_lock);
			m50_links_ask(other, M50_LINKS_LOOK);
		}
	}
	return NULL;
}

static void m50_topology_set(struct m50_links *links, unsigned int side, struct m50_links *peer,
			     u32 width)
{
	struct m50_side *end = &links->side[side];

	end->drops += end->state == M50_LINK_UP && width < M50_LANES;
	end->width = width;
	end->peer = peer;
	if (width)
		end->state = width == M50_LANES ? M50_LINK_UP : M50_LINK_DEGRADED;
	else if (end->state != M50_LINK_NONE)
		end->state = M50_LINK_DOWN;
}

static void m50_topology_judge(struct m50_links *links, struct m50_ctc *ctc, unsigned int side)
{
	struct m50_side *end = &links->side[side], was = *end;
	struct m50_links *peer = end->peer;
	u32 width;

	if (peer && (peer->doing & M50_LINKS_TRAINING))
		return;

	width = end->started ? m50_ctc_width(ctc, side) : 0;
	if (width && !peer)
		peer = m50_topology_find_peer(links, ctc, side);
	if (!m50_ctc_lasts(ctc))
		return;

	scoped_guard(spinlock_irq, &m50_links_lock) {
		m50_topology_set(links, side, peer, width);
		if (peer)
			m50_topology_set(peer, !side, links, width);
		if (peer != was.peer)
			m50_topology_number();
		if (was.state == M50_LINK_UP && width < M50_LANES && peer &&
		    !(links->doing & M50_LINKS_TRAINING))
			m50_links_ask(links, M50_LINKS_TRAIN);
	}

	if (peer && end->state != was.state && (was.peer || width < M50_LANES))
		dev_notice_ratelimited(m50_topology_dev(links),
				       "the %s link, to %s, has %u of %u lanes\n",
				       m50_topology_side_name(side),
				       dev_name(m50_topology_dev(peer)), width, M50_LANES);
}

/* Whether a side is down, and more training could change that. */
static bool m50_topology_broken(const struct m50_side *end)
{
	return end->state != M50_LINK_UP && (end->peer || end->width);
}

/* Returns a bit for each side that started. */
static u32 m50_topology_train(struct m50_links *links, struct m50_ctc *ctc, const u32 *wait_ms)
{
	u32 started = 0, unused = links->unused;
	ktime_t start = ktime_get();
	unsigned int side;

	m50_ctc_reset(ctc);
	for (side = 0; side < M50_SIDES; side++) {
		int ret = unused & BIT(side) ? -ENXIO : m50_ctc_start(ctc, side);

		started |= ret ? 0 : BIT(side);
		if (ret == -ENXIO && links->surveying && links->side[side].state == M50_LINK_NONE)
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
	m50_event_recovery(links->sched->base, M50_PHASE_TRAIN, M50_RUNG_NONE, start, 0);
	return started;
}

/* Takes the work, if there is any that can be done now, and says how long to give each side. */
static u32 m50_topology_begin(struct m50_links *links, struct m50_ctc *ctc, u32 *wait_ms)
{
	unsigned int side;

	guard(mutex)(&m50_topology_mutex);
	guard(spinlock_irq)(&m50_links_lock);
	if (m50_links_in_use(links) || !m50_ctc_begin(ctc, links->hw))
		return 0;

	links->doing = links->asked;
	links->asked = 0;
	if (links->survey) {
		links->survey = false;
		links->surveying = true;
		links->unused = 0;
	}
	for (side = 0; side < M50_SIDES && (links->doing & M50_LINKS_TRAINING); side++) {
		struct m50_side *end = &links->side[side];

		if (end->state == M50_LINK_UP)
			wait_ms[side] = M50_WAIT_UP_MS;
		else if ((links->doing & M50_LINKS_TRAIN) && (!links->trained || end->state))
			wait_ms[side] = M50_WAIT_OTHER_MS;
		end->retrains += end->state != M50_LINK_NONE;
		end->started = false;
	}
	return links->doing;
}

static void m50_topology_end(struct m50_links *links, struct m50_ctc *ctc, u32 started)
{
	bool trained = links->doing & M50_LINKS_TRAINING, broken = false;
	unsigned int side;

	guard(mutex)(&m50_topology_mutex);
	scoped_guard(spinlock_irq, &m50_links_lock) {
		for (side = 0; side < M50_SIDES && trained && m50_ctc_lasts(ctc); side++) {
			links->side[side].started = started & BIT(side);
			links->trained = true;
		}
	}
	for (side = 0; side < M50_SIDES; side++) {
		m50_topology_judge(links, ctc, side);
		broken |= m50_topology_broken(&links->side[side]);
	}
	m50_ctc_set_id(ctc, links->position);

	if (!broken) {
		cancel_delayed_work(&links->retry);
		links->retry_ms = M50_RETRY_MIN_MS;
	} else if (queue_delayed_work(links->wq, &links->retry,
				      msecs_to_jiffies(links->retry_ms))) {
		links->retry_ms = min(2 * links->retry_ms, M50_RETRY_MAX_MS);
	}

	guard(spinlock_irq)(&m50_links_lock);
	if (!m50_ctc_lasts(ctc))
		m50_links_ask(links, links->doing);
	links->doing = 0;
	m50_linked_wake(links);
	m50_lease_wake(links);
}

static void m50_topology_work(struct work_struct *work)
{
	struct m50_links *links = container_of(work, struct m50_links, work);
	bool cookie = dma_fence_begin_signalling();
	struct m50_ctc ctc;
	u32 wait_ms[M50_SIDES] = {}, asked = m50_topology_begin(links, &ctc, wait_ms);

	if (asked & M50_LINKS_TRAINING)
		m50_topology_end(links, &ctc, m50_topology_train(links, &ctc, wait_ms));
	else if (asked)
		m50_topology_end(links, &ctc, 0);
	/* Work that is left undone then waits until the chip has recovered. */
	if (m50_bar_gone(links->hw))
		links->gone(links);
	dma_fence_end_signalling(cookie);
	wake_up_all(&m50_topology_settled);
}

static void m50_topology_retry(struct work_struct *work)
{
	struct m50_links *links = container_of(work, struct m50_links, retry.work);
	struct m50_side *side = links->side;

	guard(spinlock_irq)(&m50_links_lock);
	if (m50_topology_broken(&side[M50_SIDE_LEFT]) || m50_topology_broken(&side[M50_SIDE_RIGHT]))
		m50_links_ask(links, M50_LINKS_TRAIN);
}

/* Trains both sides again, as soon as no linked job has them. */
void m50_topology_retrain(struct m50_links *links)
{
	guard(spinlock_irq)(&m50_links_lock);
	links->survey = true;
	m50_links_ask(links, M50_LINKS_TRAIN);
}

/* Under the chip's lock. An IPU reset leaves the links alone; the deeper ones do not. */
void m50_topology_recovered(struct m50_links *links, const struct m50_outcome *outcome)
{
	struct m50_side *end;

	guard(spinlock)(&m50_links_lock);
	for (end = links->side; end < links->side + M50_SIDES; end++) {
		end->started &= !outcome->memory_lost;
		if (outcome->memory_lost ||
		    ((outcome->causes & M50_CAUSES_MANUAL) && m50_topology_broken(end)))
			links->asked |= M50_LINKS_TRAIN;
	}

	links->dead = outcome->state != M50_STATE_READY;
	if (links->dead)
		return m50_lease_wake(links);

	m50_ctc_allow(links->hw, true);
	m50_links_ask(links, 0);
}

static bool m50_topology_all_settled(void)
{
	struct m50_links *links;
	struct m50_ctc ctc;

	guard(spinlock_irq)(&m50_links_lock);
	list_for_each_entry(links, &m50_topology_chips, link) {
		if (links->doing ||
		    (links->asked && !m50_links_in_use(links) && m50_ctc_begin(&ctc, links->hw)))
			return false;
	}
	return true;
}

/* Notices a change of the lanes, and has the worker deal with it. */
void m50_topology_look(struct m50_links *links)
{
	struct m50_ctc ctc;
	unsigned int side;

	guard(spinlock_irq)(&m50_links_lock);
	if (links->asked || links->doing || !m50_ctc_begin(&ctc, links->hw))
		return;

	for (side = 0; side < M50_SIDES; side++) {
		const struct m50_side *end = &links->side[side];

		if (end->started && !(end->peer && end->peer->doing) &&
		    (m50_ctc_width(&ctc, side) != end->width || m50_bar_gone(links->hw)))
			m50_links_ask(links, M50_LINKS_LOOK);
	}
}

/* Waits until no chip that is ready has training or discovery left to do. */
int m50_topology_settle(void)
{
	return wait_event_interruptible(m50_topology_settled, m50_topology_all_settled());
}

void m50_topology_query(struct m50_links *links, struct m50_links_status *status)
{
	struct m50_ctc ctc;
	unsigned int side;
	bool pending;

	guard(spinlock_irq)(&m50_links_lock);
	pending = (links->asked || links->doing) && m50_ctc_begin(&ctc, links->hw);
	*status = (struct m50_links_status){ links->group, links->position, links->size };
	for (side = 0; side < M50_SIDES; side++) {
		const struct m50_side *end = &links->side[side];
		struct m50_link_status *link = &status->side[side];

		link->state = end->state;
		link->width = end->width;
		link->leased = links->lease || (end->peer && end->peer->lease);
		link->drops = end->drops;
		link->retrains = end->retrains;
		if (pending && (end->state == M50_LINK_UP || !links->trained))
			link->state = M50_LINK_TRAINING;
		if (end->peer)
			strscpy(link->peer, dev_name(m50_topology_dev(end->peer)),
				sizeof(link->peer));
	}
}

static u32 m50_topology_width(struct m50_links *links, unsigned int side)
{
	struct m50_ctc ctc;

	m50_ctc_begin(&ctc, links->hw);
	return m50_ctc_width(&ctc, side);
}

static void m50_topology_start_worker(struct m50_links *links)
{
	queue_work(links->wq, &links->work);
}

static const struct m50_links_ops m50_topology_ops = {
	.width = m50_topology_width,
	.start_worker = m50_topology_start_worker,
};

static u64 m50_topology_address(struct m50_links *links)
{
	struct pci_dev *pdev = links->hw->pdev;

	return (u64)pci_domain_nr(pdev->bus) << 16 | pci_dev_id(pdev);
}

/* Before the chip's first self-test, after which it trains. */
int m50_topology_add(struct m50_links *links, struct m50_hw *hw, struct m50_sched *sched,
		     void (*gone)(struct m50_links *links))
{
	struct m50_links *next;

	m50_links_init(links, &m50_topology_ops);
	links->hw = hw;
	links->sched = sched;
	links->gone = gone;
	links->wq = alloc_ordered_workqueue("m50-link-%s", WQ_MEM_RECLAIM | WQ_HIGHPRI,
					    dev_name(m50_topology_dev(links)));
	if (!links->wq)
		return -ENOMEM;
	INIT_WORK(&links->work, m50_topology_work);
	INIT_DELAYED_WORK(&links->retry, m50_topology_retry);
	links->retry_ms = M50_RETRY_MIN_MS;
	links->survey = true;

	guard(mutex)(&m50_topology_mutex);
	guard(spinlock_irq)(&m50_links_lock);
	links->asked = M50_LINKS_TRAIN;
	list_for_each_entry(next, &m50_topology_chips, link) {
		if (m50_topology_address(next) > m50_topology_address(links))
			break;
	}
	list_add_tail(&links->link, &next->link);
	m50_topology_number();
	return 0;
}

/* Its jobs have ended, and access to its link registers too. Its chain splits. */
void m50_topology_remove(struct m50_links *links)
{
	unsigned int side;

	scoped_guard(mutex, &m50_topology_mutex) {
		guard(spinlock_irq)(&m50_links_lock);
		list_del(&links->link);
		m50_lease_remove(links);
		for (side = 0; side < M50_SIDES; side++) {
			struct m50_links *peer = links->side[side].peer;

			if (!peer)
				continue;
			links->side[side].peer = NULL;
			peer->side[!side].peer = NULL;
			m50_links_ask(peer, M50_LINKS_LOOK);
		}
		m50_topology_number();
	}

	/* Without access the worker does nothing, once it has finished what it was at. */
	flush_work(&links->work);
	cancel_delayed_work_sync(&links->retry);
	destroy_workqueue(links->wq);
}
