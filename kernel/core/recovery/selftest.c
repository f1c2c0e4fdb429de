// SPDX-License-Identifier: GPL-2.0-only
/*
 * Proof that a reset worked, beyond the firmware's word: data goes to DDR and
 * comes back, and a known-good kernel runs on every tile. It polls, so that it
 * does not depend on interrupts.
 *
 * On its way, a part of the data is copied by system DMA. The driver can do without
 * that engine, so its failure is noted and fails no test.
 */

#include <linux/dma-mapping.h>
#include <linux/firmware.h>
#include <linux/hash.h>
#include <linux/iopoll.h>

#include "core/base/params.h"
#include "hw/hw.h"
#include "selftest.h"

/*
 * Its DDR holds a pattern, a place that only system DMA's test depends on, the kernel's
 * parameters, which are zeroes, and its code.
 */
#define M50_SELFTEST_MOVED	SZ_1K
#define M50_SELFTEST_PARAMS	SZ_2K
#define M50_SELFTEST_CODE	SZ_4K
#define M50_SELFTEST_POLL_US	20
/* That test has an unaligned destination and a tail of single bytes, as copies may. */
#define M50_SELFTEST_MOVE_TO	(M50_SELFTEST_MOVED + 3)
#define M50_SELFTEST_MOVE_SIZE	1013

static_assert(M50_SELFTEST_CODE + M50_MAX_CODE_SIZE <= M50_SELFTEST_DDR);

static u32 m50_selftest_size(const struct m50_selftest *test)
{
	return ALIGN(M50_SELFTEST_CODE + test->code_size, 64);
}

static void m50_selftest_free(void *data)
{
	struct m50_selftest *test = data;

	if (!test->dma_stuck)
		dma_free_coherent(&test->hw->pdev->dev, 2 * m50_selftest_size(test), test->host,
				  test->host_dma);
}

int m50_selftest_init(struct m50_selftest *test, struct m50_hw *hw, u64 ddr)
{
	struct device *dev = &hw->pdev->dev;
	const struct firmware *code = NULL;

	if (!request_firmware_direct(&code, M50_SELFTEST_FIRMWARE, dev)) {
		if (code->size <= M50_MAX_CODE_SIZE)
			test->code_size = code->size;
		else
			dev_warn(dev, "ignoring %s, which is longer than %u bytes\n",
				 M50_SELFTEST_FIRMWARE, M50_MAX_CODE_SIZE);
	}

	test->hw = hw;
	test->ddr = ddr;
	test->host = dma_alloc_coherent(dev, 2 * m50_selftest_size(test), &test->host_dma,
					GFP_KERNEL);
	if (test->host && test->code_size)
		memcpy(test->host + M50_SELFTEST_CODE, code->data, test->code_size);
	release_firmware(code);
	return test->host ? devm_add_action_or_reset(dev, m50_selftest_free, test) : -ENOMEM;
}

static int m50_selftest_copy(struct m50_selftest *test, u32 host_offset, u64 chip, u32 size,
			     bool to_chip)
{
	unsigned int chan = to_chip ? 0 : M50_CHANNELS_EACH_WAY;
	struct m50_hw *hw = test->hw;
	int ret;

	m50_hdma_start(hw, chan, test->host_dma + host_offset, chip, size, false);
	read_poll_timeout(m50_hdma_poll, ret,
			  ret != -EINPROGRESS || (READ_ONCE(hw->abort) && !test->unabortable),
			  M50_SELFTEST_POLL_US,
			  (u64)READ_ONCE(m50_params.dma_timeout_ms) * USEC_PER_MSEC, false, hw,
			  chan);
	if (ret)
		m50_hdma_stop(hw);
	return ret;
}

/* Lends the self-test's DMA to a recovery: copies between the chip and the kernel's @host. */
int m50_selftest_carry(struct m50_selftest *test, u64 chip, void *host, u32 size, bool to_chip)
{
	u32 room = m50_selftest_size(test), done, step;
	int ret = 0;

	for (done = 0; done < size && !ret; done += step) {
		step = min(size - done, room);
		if (to_chip)
			memcpy(test->host + room, host + done, step);
		ret = m50_selftest_copy(test, room, chip + done, step, to_chip);
		if (!to_chip)
			memcpy(host + done, test->host + room, step);
	}
	return ret;
}

/* Returns what went wrong, or NULL. */
static const char *m50_selftest_move(struct m50_selftest *test)
{
	struct m50_hw *hw = test->hw;
	int ret = 0;
	u32 done;

	for (done = 0; done < M50_SELFTEST_MOVE_SIZE && !ret;) {
		done += m50_sysdma_start(hw, test->ddr + M50_SELFTEST_MOVE_TO + done,
					 test->ddr + done, M50_SELFTEST_MOVE_SIZE - done, false);
		read_poll_timeout(m50_sysdma_poll, ret, ret != -EINPROGRESS || READ_ONCE(hw->abort),
				  M50_SELFTEST_POLL_US,
				  (u64)READ_ONCE(m50_params.dma_timeout_ms) * USEC_PER_MSEC, false,
				  hw);
	}
	if (!ret)
		return NULL;

	if (m50_sysdma_stop(hw))
		m50_sysdma_abandon(hw);
	return "the self-test's transfer did not finish";
}

static const char *m50_selftest_check_move(struct m50_selftest *test, const void *back)
{
	memcpy(test->host + M50_SELFTEST_MOVE_TO, test->host, M50_SELFTEST_MOVE_SIZE);
	if (memcmp(test->host + M50_SELFTEST_MOVED, back + M50_SELFTEST_MOVED,
		   M50_SELFTEST_PARAMS - M50_SELFTEST_MOVED))
		return "the self-test's data was copied wrongly";
	return NULL;
}

static const char *m50_selftest_init_sysdma(struct m50_selftest *test)
{
	int ret;

	if (!m50_params.system_dma)
		return "the parameter system_dma is off";
	ret = m50_sysdma_init(test->hw);
	if (ret)
		return ret == -EBUSY ? "an earlier transfer does not stop" : "it does not answer";
	return NULL;
}

static int m50_selftest_loopback(struct m50_selftest *test, bool sysdma, const char **why)
{
	const char *error = sysdma ? m50_selftest_init_sysdma(test) : NULL;
	u32 size = m50_selftest_size(test), *pattern = test->host, i;
	void *back = test->host + size;
	int ret;

	test->runs++;
	for (i = 0; i < M50_SELFTEST_PARAMS / sizeof(*pattern); i++)
		pattern[i] = hash_32(test->runs << 16 | i, 32);
	memset(back, 0, size);

	*why = "a DMA transfer of the self-test did not finish";
	ret = m50_selftest_copy(test, 0, test->ddr, size, true);
	if (!ret && sysdma)
		error = error ?: m50_selftest_move(test);
	ret = ret ?: m50_selftest_copy(test, size, test->ddr, size, false);
	if (ret)
		return ret;
	if (sysdma)
		test->sysdma_error = error ?: m50_selftest_check_move(test, back);

	*why = "the self-test's data came back changed";
	if (memcmp(test->host, back, M50_SELFTEST_MOVED) ||
	    memcmp(test->host + M50_SELFTEST_PARAMS, back + M50_SELFTEST_PARAMS,
		   size - M50_SELFTEST_PARAMS))
		return -EIO;
	return 0;
}

/* Only the data's round trip, which a chip that is being parked finishes too. */
bool m50_selftest_dma_works(struct m50_selftest *test)
{
	const char *why;
	bool works;

	test->unabortable = true;
	works = !m50_selftest_loopback(test, false, &why);
	test->unabortable = false;
	return works;
}

static int m50_selftest_kernel(struct m50_selftest *test, u32 timeout_ms)
{
	const struct m50_kernel kernel = {
		.code = m50_chip_ipu_addr(test->ddr + M50_SELFTEST_CODE),
		.param = m50_chip_ipu_addr(test->ddr + M50_SELFTEST_PARAMS),
		.length = test->code_size,
	};
	struct m50_hw *hw = test->hw;
	struct m50_pending pending;
	int ret;

	m50_ring_write(hw, hw->core_mask, &kernel, 1, false);
	ret = m50_ring_doorbell(hw, hw->core_mask);
	if (ret)
		return ret;

	read_poll_timeout(m50_ring_poll, ret, ret || !pending.most || READ_ONCE(hw->abort),
			  M50_SELFTEST_POLL_US, (u64)timeout_ms * USEC_PER_MSEC, false, hw,
			  hw->core_mask, &pending);
	return ret ?: pending.most ? -ETIMEDOUT : 0;
}

/*
 * The IPU has just been reset, and no channel runs. On failure, @why names the step.
 * With @sysdma, a success also sets m50_selftest.sysdma_error.
 */
int m50_selftest_run(struct m50_selftest *test, bool sysdma, u32 kernel_ms, const char **why)
{
	int ret = m50_selftest_loopback(test, sysdma, why);

	if (ret || !test->code_size)
		return ret;

	*why = "the self-test's kernel did not finish";
	return m50_selftest_kernel(test, kernel_ms);
}
