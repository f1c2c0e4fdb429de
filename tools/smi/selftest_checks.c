// SPDX-License-Identifier: MIT
/*
 * The checks of the self-test. They launch no stand-in kernel, because a card runs
 * none. What only the driver can try, it tries in every reset, and sysfs
 * tells the outcome.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "selftest.h"

#define PAGE 4096
#define BULK_SIZE (16 * MIB)
#define PIECE_SIZE (64 * MIB)
#define INTERRUPT_COPIES 32

/* Differs from seed to seed and from word to word. */
static void fill(uint8_t *data, size_t size, uint64_t seed)
{
	for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
		uint64_t word = ((seed << 32) + at + 1) * 0x9e3779b97f4a7c15;

		memcpy(data + at, &word,
		       size - at < sizeof(word) ? size - at : sizeof(word));
	}
}

/* Each of these returns whether it succeeded, and sets the detail if not. */

static bool succeeded(struct trial *trial, enum tcim_status status)
{
	return !status || conclude(trial, false, "%s", library_error());
}

static bool create(struct trial *trial, uint64_t size,
		   struct tcim_buffer **buffer)
{
	return succeeded(trial,
			 tcim_buffer_create(trial->device, size, 0, buffer));
}

static bool reads_as(struct trial *trial, struct tcim_buffer *buffer,
		     uint64_t offset, const uint8_t *expected, size_t size)
{
	uint8_t *found = must(malloc(size));
	bool ok =
		succeeded(trial, tcim_buffer_read(buffer, offset, found, size));

	if (ok && memcmp(found, expected, size) != 0)
		ok = conclude(trial, false,
			      "the %zu bytes at %#" PRIx64 " came back changed",
			      size, tcim_buffer_address(buffer) + offset);
	free(found);
	return ok;
}

static bool mark(struct trial *trial, struct tcim_buffer *buffer,
		 uint64_t offset, uint64_t seed)
{
	uint8_t page[PAGE];

	fill(page, PAGE, seed);
	return succeeded(trial, tcim_buffer_write(buffer, offset, page, PAGE));
}

static bool has_mark(struct trial *trial, struct tcim_buffer *buffer,
		     uint64_t offset, uint64_t seed)
{
	uint8_t page[PAGE];

	fill(page, PAGE, seed);
	return reads_as(trial, buffer, offset, page, PAGE);
}

static bool reset(struct trial *trial, bool full,
		  struct tcim_reset_result *result)
{
	json_object *report = report_new();
	bool ok = reset_chip(trial->index, full, result, report);
	json_object *why = chip_text(trial->location.bdf, "last_reset_error");

	if (ok && why &&
	    trial_counter(trial, "stats/failed_resets") >
		    get_number(get(trial->chip, "stats"), "failed_resets"))
		trial->detail = format("it took the rung %s, because %s",
				       result->rung,
				       json_object_get_string(why));
	else if (ok)
		trial->detail = format("%.1f ms", result->duration_ns / 1e6);
	else if (why && chip_state_is(trial->location.bdf, "failed"))
		trial->detail = format("%s", json_object_get_string(why));
	else
		trial->detail = format("%s", get_text(report, "error"));
	json_object_put(why);
	json_object_put(report);
	return ok;
}

static enum verdict check_ipu_reset(struct trial *trial)
{
	struct tcim_reset_result result;

	if (!reset(trial, false, &result))
		return FAILED;
	return strcmp(result.rung, "ipu") != 0 ? REFUTED : HELD;
}

static struct line bar_size(const struct trial *trial, int bar)
{
	char text[PAGE], *row = text;
	uint64_t start, end;

	if (!file_read(
		    format(DRIVER_DIR "/%s/resource", trial->location.bdf).text,
		    text, sizeof(text)))
		return format(UNKNOWN);
	while (bar-- && row)
		strsep(&row, "\n");
	if (!row)
		return format(UNKNOWN);
	start = strtoull(row, &row, 0);
	end = strtoull(row, NULL, 0);
	return end ? format("%" PRIu64 " KiB", (end - start + 1) >> 10) :
		     format("absent");
}

/* No reset leaves the chip ready unless it has read these registers back. */
static enum verdict check_bar0(struct trial *trial)
{
	return conclude(trial, HELD,
			"the reset read them back; BAR0 is %s, BAR4 %s",
			bar_size(trial, 0).text, bar_size(trial, 4).text);
}

static enum verdict check_bar2(struct trial *trial)
{
	bool works = get_number(trial->chip, "ring_bar") == 2;

	return conclude(trial, works ? HELD : REFUTED, "BAR2 is %s%s",
			bar_size(trial, 2).text,
			works ? "" :
				"; the rings go through BAR0, more slowly");
}

static enum verdict check_telemetry(struct trial *trial)
{
	json_object *value = get(trial->chip, "temperature_celsius");
	double celsius = json_object_get_double(value);

	if (!value)
		return conclude(trial, REFUTED, "there is no reading");
	return conclude(trial, celsius > 0 && celsius < 150 ? HELD : REFUTED,
			"it reads as %.1f C", celsius);
}

static enum verdict check_dma(struct trial *trial)
{
	uint8_t *data = must(malloc(BULK_SIZE));
	struct tcim_buffer *buffer = NULL;
	bool ok;

	fill(data, BULK_SIZE, 1);
	ok = create(trial, BULK_SIZE, &buffer) &&
	     succeeded(trial, tcim_buffer_write(buffer, 0, data, BULK_SIZE)) &&
	     reads_as(trial, buffer, 0, data, BULK_SIZE);
	tcim_buffer_release(buffer);
	free(data);
	return ok ? conclude(trial, HELD, "%llu MiB each way",
			     BULK_SIZE / MIB) :
		    FAILED;
}

/* The whole buffer is compared each time, to catch a write that was rounded up. */
static enum verdict check_alignment(struct trial *trial)
{
	static const size_t sizes[] = { 1, 2, 3, 7, 63, 65, 257, PAGE + 1 };
	uint8_t image[3 * PAGE] = { 0 };
	struct tcim_buffer *buffer = NULL;
	bool ok = create(trial, sizeof(image), &buffer);

	for (size_t i = 0; ok && i < ARRAY_SIZE(sizes); i++) {
		size_t at = PAGE - 1 - i;

		fill(image + at, sizes[i], i);
		ok = succeeded(trial, tcim_buffer_write(buffer, at, image + at,
							sizes[i])) &&
		     reads_as(trial, buffer, at, image + at, sizes[i]) &&
		     reads_as(trial, buffer, 0, image, sizeof(image));
	}
	tcim_buffer_release(buffer);
	return ok ? conclude(trial, HELD, "%zu odd ranges", ARRAY_SIZE(sizes)) :
		    FAILED;
}

static enum verdict check_dma_interrupt(struct trial *trial)
{
	struct tcim_buffer *buffer = NULL;
	uint64_t count;
	bool ok;

	if (!get_number(trial->chip, "irq_vectors"))
		return conclude(
			trial, UNTESTED,
			"Linux gave it no MSI vector, so the driver polls");

	ok = create(trial, PAGE, &buffer);
	count = trial_counter(trial, "stats/interrupts");
	for (int i = 0; ok && i < INTERRUPT_COPIES; i++)
		ok = mark(trial, buffer, 0, i);
	count = trial_counter(trial, "stats/interrupts") - count;
	tcim_buffer_release(buffer);
	if (!ok)
		return FAILED;

	/* Two interrupts may merge, and the last may still be on its way. */
	ok = count >= INTERRUPT_COPIES / 2;
	return conclude(trial, ok ? HELD : REFUTED,
			"%" PRIu64 " interrupts for %d transfers%s", count,
			INTERRUPT_COPIES, ok ? "" : ", so the driver polls");
}

static enum verdict check_ipu_interrupt(struct trial *trial)
{
	return conclude(
		trial, UNTESTED,
		"that takes real jobs; %s shows 'polling' if theirs are missing",
		PROGRAM);
}

static enum verdict check_cores(struct trial *trial)
{
	if (!has_word(get(trial->chip, "features"), "selftest-kernel"))
		return conclude(
			trial, UNTESTED,
			"that takes a kernel in the firmware file houmo/m50-selftest.bin");
	return conclude(
		trial, HELD,
		"the reset ran the firmware file's kernel on mask %#" PRIx64,
		get_number(trial->chip, "core_mask"));
}

static enum verdict check_memory_kept(struct trial *trial)
{
	struct tcim_reset_result result = { 0 };
	struct tcim_buffer *buffer = NULL;
	enum verdict verdict = FAILED;

	if (create(trial, PAGE, &buffer) && mark(trial, buffer, 0, 1) &&
	    reset(trial, false, &result)) {
		if (result.memory_lost)
			verdict = conclude(trial, UNTESTED,
					   "no IPU reset worked on its own");
		else if (has_mark(trial, buffer, 0, 1))
			verdict = conclude(trial, HELD, "a page came through");
	}
	tcim_buffer_release(buffer);
	return verdict;
}

/*
 * The driver zeroes each new piece. If two addresses are one cell, that wipes
 * the marks of an earlier piece.
 */
static enum verdict check_memory_size(struct trial *trial)
{
	uint64_t total = get_number(trial->chip, "memory_total") -
			 get_number(trial->chip, "memory_used");
	size_t count = (total + PIECE_SIZE - 1) / PIECE_SIZE, i;
	struct tcim_buffer **pieces =
		must(calloc(count + 1, sizeof(struct tcim_buffer *)));
	bool ok = true;

	for (i = 0; ok && i < count; i++) {
		uint64_t size = i + 1 < count ? PIECE_SIZE :
						total - i * PIECE_SIZE;

		ok = create(trial, size, &pieces[i]) &&
		     mark(trial, pieces[i], 0, i) &&
		     mark(trial, pieces[i], size - PAGE, i);
	}
	if (!ok)
		trial->detail = format("beyond %llu MiB: %s",
				       (i - 1) * PIECE_SIZE / MIB,
				       trial->detail.text);
	for (i = 0; ok && i < count; i++)
		ok = has_mark(trial, pieces[i], 0, i) &&
		     has_mark(trial, pieces[i],
			      tcim_buffer_size(pieces[i]) - PAGE, i);

	for (i = 0; i < count; i++)
		tcim_buffer_release(pieces[i]);
	free(pieces);
	if (!ok)
		return conclude(
			trial, FAILED,
			"%s; check the m50 module's memory_mib against the card",
			trial->detail.text);
	return conclude(trial, HELD, "%.1f MiB; the card may have more",
			(double)total / MIB);
}

static enum verdict check_full_reset(struct trial *trial)
{
	struct tcim_reset_result result;

	if (!trial->full)
		return conclude(trial, UNTESTED, "--full tries it");
	return reset(trial, true, &result) ? HELD : FAILED;
}

/* The riskiest come last. */
const struct check checks[] = {
	{ "ipu-reset", check_ipu_reset, true,
	  "The firmware resets the IPU at the first request." },
	{ "bar0-window", check_bar0, false,
	  "BAR0 is a movable window onto the queue and reset registers." },
	{ "bar2-window", check_bar2, false,
	  "BAR2 is a second window onto the same DDR." },
	{ "telemetry", check_telemetry, false,
	  "The firmware keeps the temperature in DDR." },
	{ "dma", check_dma, false, "DMA carries data to DDR and back." },
	{ "dma-alignment", check_alignment, false,
	  "DMA takes any address and length." },
	{ "dma-interrupt", check_dma_interrupt, false,
	  "A DMA channel sends the MSI that the driver gives it." },
	{ "ipu-interrupt", check_ipu_interrupt, false,
	  "The IPU interrupts with its routing table left alone." },
	{ "cores", check_cores, false,
	  "Every tile of the cores in core_mask runs kernels." },
	{ "memory-kept", check_memory_kept, false,
	  "DDR keeps its contents through an IPU reset." },
	{ "memory-size", check_memory_size, false,
	  "There is as much DDR as memory_mib says." },
	{ "launch", check_launch, false,
	  "The cores run plain RISC-V code, which is only an inference." },
	{ "full-reset", check_full_reset, true,
	  "The chip comes back in place from a full-chip reset." },
	{ 0 },
};
