// SPDX-License-Identifier: MIT
/* Judging each chip's place on the bus. */
#include "check.h"

struct link_property {
	const char *name;
	const char *key;
	const char *max_key;
	const char *unit;
	const char *remedy;
};

static const struct link_property link_properties[] = {
	{ "speed", "gts", "max_gts", "GT/s",
	  "Reseat the card, and check the slot's PCIe generation in the BIOS." },
	{ "width", "lanes", "max_lanes", "lanes",
	  "Reseat the card, and check the slot's wiring and bifurcation." },
};

static void judge_driver(struct health *health, json_object *chip)
{
	struct line remedy = format("Run '%s -r %s' as root.", PROGRAM,
				    get_text(chip, "bdf"));
	struct line seen = format("%s", get_text(chip, "state"));
	enum result result = text_is(chip, "state", "ready") ? PASS : FAIL;

	if (!get_bool(chip, "bound")) {
		result = FAIL;
		seen = format("no m50 driver");
		remedy = format(
			"Run 'modprobe m50' as root, and see 'dmesg | grep m50'.");
	} else if (text_is(chip, "state", "resetting")) {
		result = WARN;
		remedy = format("A recovery is under way. Check again.");
	}
	note(health, "driver", result, seen, format("ready"), remedy.text);
}

static void judge_iommu(struct health *health, json_object *chip)
{
	enum result result = WARN;

	if (!get(chip, "iommu"))
		result = SKIP;
	else if (text_is(chip, "iommu", "DMA") ||
		 text_is(chip, "iommu", "DMA-FQ"))
		result = PASS;
	note(health, "iommu", result, format("%s", get_text(chip, "iommu")),
	     format("DMA or DMA-FQ"),
	     result == SKIP ?
		     NULL :
		     "The chip can reach all host memory. Turn the IOMMU on, without passthrough.");
}

static void judge_interrupts(struct health *health, json_object *chip)
{
	struct line test = format(
		"Interrupts do not arrive, so jobs end late. Run '%s selftest -d %s'.",
		PROGRAM, get_text(chip, "bdf"));
	const char *remedy =
		get_number(chip, "irq_vectors") ?
			test.text :
			"Linux gave it no MSI vector, so jobs end late. Boot without pci=nomsi.";
	enum result result = text_is(chip, "irq_mode", "msi") ? PASS : WARN;

	if (!get(chip, "irq_mode")) {
		result = SKIP;
		remedy = NULL;
	}
	note(health, "interrupts", result, describe_interrupts(chip),
	     format("msi"), remedy);
}

/* The upper end tells the link's state, since it answers even if the link is down. */
static void judge_link(struct health *health,
		       const struct link_property *property, json_object *lower,
		       json_object *upper, bool of_chip)
{
	json_object *now = get(upper, property->key);
	json_object *own = get(lower, property->max_key);
	json_object *slot = get(upper, property->max_key);
	double value = json_object_get_double(now);
	bool slot_limits = json_object_get_double(slot) <
			   json_object_get_double(own);
	json_object *best = slot_limits ? slot : own;
	struct line seen = quantity(now, property->unit);

	if (!now || !own || !slot)
		note(health, property->name, SKIP, seen, format(UNKNOWN),
		     "An end of the link does not answer, or a hypervisor hides it.");
	else if (value < json_object_get_double(best))
		note(health, property->name, FAIL, seen,
		     quantity(best, property->unit), property->remedy);
	else if (of_chip && value < json_object_get_double(own))
		note(health, property->name, WARN, seen,
		     quantity(own, property->unit),
		     "The slot can do no more. Move the card to a better one.");
	else
		note(health, property->name, PASS, seen,
		     quantity(best, property->unit), NULL);
}

/*
 * Sizes that only grow towards the root are safe while the chip asks for no
 * more than it can take, which is what pci=pcie_bus_perf arranges.
 */
static void judge_payload(struct health *health, json_object *path)
{
	json_object *chip = element(path, 0), *hop;
	uint64_t first = get_number(chip, "payload"), last = first;
	bool safe = get_number(chip, "read_request") <= first;
	bool known = length(path) > 1, equal = true;
	struct line seen = { "" }, expected = format("all equal");

	for_each(hop, path) {
		uint64_t size = get_number(hop, "payload");

		seen = format("%s%s%s", seen.text, *seen.text ? ", " : "",
			      get_text(hop, "payload"));
		known &= size != 0;
		equal &= size == first;
		safe &= size >= last;
		last = size;
	}
	if (!known)
		note(health, "payload", SKIP, seen, expected,
		     "It takes root, and a chip and ports that answer.");
	else
		note(health, "payload", equal ? PASS : (safe ? WARN : FAIL),
		     format("%s bytes", seen.text), expected,
		     "The sizes are from the chip to the root port. Boot with pci=pcie_bus_safe.");
}

static void judge_path(struct health *health, json_object *path,
		       json_object *before)
{
	const struct counter *counter;

	for (size_t i = 0; i < length(path); i++) {
		json_object *hop = element(path, i);
		json_object *upper = element(path, i + 1);
		json_object *old = find(before, "bdf", get_text(hop, "bdf"));
		/* Every second step is inside a switch, and no link. */
		bool linked = i % 2 == 0 && (upper || !i);

		health->subject = format("%s", get_text(hop, "bdf"));
		for (size_t j = 0; linked && j < ARRAY_SIZE(link_properties);
		     j++)
			judge_link(health, &link_properties[j], hop, upper, !i);
		for_each_counter(counter, LAYER_PCIE)
			note_counter(health, counter, get(hop, counter->name),
				     get(old, counter->name));
	}
}

void judge_pcie(struct health *health)
{
	json_object *chips = get(health->report, "devices"), *chip;

	note_count(
		health, "chips", length(chips),
		length(get(health->before, "devices")) ?: 1,
		"Compare with 'lspci -d 1f6b:0c00', and check each card's seat and power.");
	for_each(chip, chips) {
		json_object *old = chip_before(health, chip);

		if (!chip_is_selected(health->options, chip))
			continue;
		health->subject = format("%s", get_text(chip, "bdf"));
		judge_driver(health, chip);
		judge_iommu(health, chip);
		judge_interrupts(health, chip);
		judge_payload(health, get(chip, "path"));
		judge_path(health, get(chip, "path"), get(old, "path"));
	}
}
