// SPDX-License-Identifier: GPL-2.0-only
/* Copies within the chip: their turns, and an engine that fails or falls silent. */

#include "core/base/params.h"
#include "fake.h"

#define DMA_TIMEOUT	(m50_params.dma_timeout_ms * FAKE_MS)

struct move {
	struct m50_dma_request request;
	struct m50_lazy_ref ref;
	int status;
};

static int move_done(struct m50_dma_request *request, int status)
{
	container_of(request, struct move, request)->status = status;
	return 0;
}

static const struct m50_dma_request_ops move_ops = { .done = move_done };

static struct move *move_queue(struct fake *f, unsigned int transfers)
{
	struct move *move = kunit_kzalloc(f->test, sizeof(*move), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(f->test, move);
	m50_lazy_ref_init(&move->ref, NULL);
	move->status = -EINPROGRESS;
	move->request = (struct m50_dma_request){
		.ops = &move_ops,
		.ref = &move->ref,
		.copy.size = transfers * FAKE_TRANSFER,
		.generation = f->base.generation,
		.on_chip = true,
	};

	fake_lock(f);
	m50_dma_queue(&f->dma, &move->request);
	m50_dma_issue(&f->dma);
	fake_unlock(f);
	return move;
}

static bool move_held(struct move *move)
{
	return refcount_read(&move->ref.count) > 1;
}

static void end_transfer(struct fake *f, int result)
{
	fake_sysdma_end(f, result);
	fake_irq(f);
}

static void short_move_passes_a_long_one(struct kunit *test)
{
	struct fake *f = test->priv;
	struct move *slow = move_queue(f, 100), *quick = move_queue(f, 1);
	unsigned int i;

	for (i = 0; i < 3; i++)
		end_transfer(f, 0);
	KUNIT_EXPECT_EQ(test, quick->status, 0);
	KUNIT_EXPECT_EQ(test, slow->status, -EINPROGRESS);

	fake_settle(f);
	KUNIT_EXPECT_EQ(test, slow->status, 0);
	KUNIT_EXPECT_EQ(test, f->sysdma.started, 101);
}

static void failed_move_is_handed_back_without_a_reset(struct kunit *test)
{
	struct fake *f = test->priv;
	struct move *bad = move_queue(f, 5), *good = move_queue(f, 1);

	end_transfer(f, -EIO);
	KUNIT_EXPECT_EQ(test, bad->status, -EAGAIN);
	KUNIT_EXPECT_FALSE(test, move_held(bad));

	fake_settle(f);
	KUNIT_EXPECT_EQ(test, good->status, 0);
	KUNIT_EXPECT_EQ(test, f->causes, 0);
	KUNIT_EXPECT_EQ(test, f->base.stats.dma_faults, 1);
}

static void stuck_move_is_handed_back_once_it_has_stopped(struct kunit *test)
{
	struct fake *f = test->priv;
	struct move *move = move_queue(f, 1);
	struct fake_job *job;

	f->sysdma.stop_error = -EBUSY;
	fake_pass(f, DMA_TIMEOUT - 1);
	KUNIT_EXPECT_EQ(test, f->base.stats.dma_faults, 0);
	fake_pass(f, 2 * M50_TICK_NS);
	KUNIT_EXPECT_EQ(test, f->base.stats.dma_faults, 1);
	KUNIT_EXPECT_EQ(test, move->status, -EINPROGRESS);

	job = fake_queue_copies(fake_stream(f), 1, 0, 1);
	fake_dma_finish(f);
	fake_finish(f, 0x3, 1);
	KUNIT_EXPECT_EQ(test, job->status, 0);

	f->sysdma.stop_error = 0;
	fake_pass(f, M50_POLL_MAX_NS);
	KUNIT_EXPECT_EQ(test, move->status, -EAGAIN);
	KUNIT_EXPECT_EQ(test, f->causes, 0);
	KUNIT_EXPECT_EQ(test, f->base.stats.dma_faults, 1);
	KUNIT_EXPECT_EQ(test, f->missed_irqs, 0);
}

static void engine_that_keeps_failing_goes_out_of_use(struct kunit *test)
{
	struct fake *f = test->priv;
	struct move *moves[M50_MAX_DMA_FAULTS + 2];
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(moves); i++)
		moves[i] = move_queue(f, 1);
	for (i = 0; i < M50_MAX_DMA_FAULTS; i++) {
		KUNIT_EXPECT_EQ(test, f->sysdma.lost, 0);
		end_transfer(f, -EIO);
	}

	for (i = 0; i < ARRAY_SIZE(moves); i++)
		KUNIT_EXPECT_EQ(test, moves[i]->status, -EAGAIN);
	KUNIT_EXPECT_EQ(test, f->sysdma.started, M50_MAX_DMA_FAULTS);
	KUNIT_EXPECT_EQ(test, f->sysdma.lost, 1);
	KUNIT_EXPECT_EQ(test, f->causes, 0);
}

static void channel_that_does_not_stop_causes_one_reset(struct kunit *test)
{
	struct fake *f = test->priv;
	struct move *move = move_queue(f, 1);

	f->sysdma.stop_error = -EBUSY;
	fake_pass(f, 2 * DMA_TIMEOUT - 1);
	KUNIT_EXPECT_EQ(test, f->causes, 0);
	fake_pass(f, 2 * M50_TICK_NS);
	KUNIT_EXPECT_EQ(test, f->causes, M50_CAUSE_DMA);
	KUNIT_EXPECT_TRUE(test, move_held(move));

	fake_reset(f, false);
	KUNIT_EXPECT_EQ(test, move->status, -EAGAIN);
	KUNIT_EXPECT_EQ(test, move_queue(f, 1)->status, -EAGAIN);
	KUNIT_EXPECT_EQ(test, f->sysdma.started, 1);
}

static void reset_repeats_a_move_unless_memory_is_lost(struct kunit *test)
{
	struct fake *f = test->priv;
	struct move *move = move_queue(f, 2);

	end_transfer(f, 0);
	fake_reset(f, false);
	fake_settle(f);
	KUNIT_EXPECT_EQ(test, move->status, 0);
	KUNIT_EXPECT_EQ(test, f->sysdma.started, 3);

	move = move_queue(f, 2);
	fake_reset(f, true);
	KUNIT_EXPECT_FALSE(test, m50_dma_pending(&move->request));
	KUNIT_EXPECT_EQ(test, f->sysdma.started, 4);
}

static void dead_chip_fails_a_move_and_keeps_its_memory(struct kunit *test)
{
	struct fake *f = test->priv;
	struct move *running = move_queue(f, 1), *waiting = move_queue(f, 1);

	fake_fail(f, -EIO);
	KUNIT_EXPECT_EQ(test, running->status, -EIO);
	KUNIT_EXPECT_EQ(test, waiting->status, -EIO);
	KUNIT_EXPECT_TRUE(test, move_held(running));
	fake_reset(f, true);
	KUNIT_EXPECT_FALSE(test, move_held(running));
}

static void silent_engine_alone_is_polled(struct kunit *test)
{
	struct fake *f = test->priv;
	struct move *move = move_queue(f, M50_MISSES_TO_POLL + 1);
	unsigned int i;

	for (i = 0; i < M50_MISSES_TO_POLL; i++) {
		fake_sysdma_end(f, 0);
		fake_pass(f, M50_TICK_NS);
	}
	fake_sysdma_end(f, 0);
	fake_pass(f, M50_POLL_MIN_NS);
	KUNIT_EXPECT_EQ(test, move->status, 0);
	KUNIT_EXPECT_FALSE(test, m50_watchdog_polling(&f->sched));

	move_queue(f, 1);
	end_transfer(f, 0);
	KUNIT_EXPECT_FALSE(test, m50_poll_active(&f->dma.sysdma_poll));
}

static struct kunit_case m50_sysdma_cases[] = {
	KUNIT_CASE(short_move_passes_a_long_one),
	KUNIT_CASE(failed_move_is_handed_back_without_a_reset),
	KUNIT_CASE(stuck_move_is_handed_back_once_it_has_stopped),
	KUNIT_CASE(engine_that_keeps_failing_goes_out_of_use),
	KUNIT_CASE(channel_that_does_not_stop_causes_one_reset),
	KUNIT_CASE(reset_repeats_a_move_unless_memory_is_lost),
	KUNIT_CASE(dead_chip_fails_a_move_and_keeps_its_memory),
	KUNIT_CASE(silent_engine_alone_is_polled),
	{}
};

static struct kunit_suite m50_sysdma_suite = {
	.name = "m50_sysdma",
	.init = fake_init,
	.exit = fake_exit,
	.test_cases = m50_sysdma_cases,
};

kunit_test_suite(m50_sysdma_suite);
