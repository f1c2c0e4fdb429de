// SPDX-License-Identifier: MIT
/* Judging the links between chips. */
#include "check.h"

static struct line retrain_remedy(json_object *chip)
{
	return format("Write 1 to " DRIVER_DIR
		      "/%s/ctc/retrain. If that is no cure, suspect the card.",
		      get_text(chip, "bdf"));
}

static struct line describe_end(json_object *side, const char *peer)
{
	return format("%s x%s to %s", get_text(side, "state"),
		      get_text(side, "width"), peer);
}

/* The neighbour must see the same link, and this chip at its other end. */
static void judge_symmetry(struct health *health, json_object *chip,
			   size_t which)
{
	json_object *side = get(get(chip, "ctc"), side_names[which]);
	json_object *peer = find(get(health->report, "devices"), "bdf",
				 get_text(side, "peer"));
	json_object *far = get(get(peer, "ctc"), side_names[!which]);
	const char *bdf = get_text(chip, "bdf");
	bool same = text_is(far, "peer", bdf) &&
		    text_is(far, "state", get_text(side, "state")) &&
		    text_is(far, "width", get_text(side, "width"));

	if (!far)
		note(health, "symmetry", FAIL, format("no far end"),
		     describe_end(side, bdf),
		     "Check that the neighbour is on the bus and has the driver.");
	else
		note(health, "symmetry", same ? PASS : FAIL,
		     describe_end(far, get_text(far, "peer")),
		     describe_end(side, bdf), retrain_remedy(chip).text);
}

static void judge_side(struct health *health, json_object *chip,
		       json_object *old, size_t which)
{
	json_object *side = get(get(chip, "ctc"), side_names[which]);
	json_object *before = get(get(old, "ctc"), side_names[which]);
	struct line state = format("%s", get_text(side, "state"));
	struct line remedy = retrain_remedy(chip);
	const struct counter *counter;

	if (!get(side, "state") || text_is(side, "state", "none")) {
		note(health, "link", SKIP, state, format("up, if wired"), NULL);
		return;
	}
	if (text_is(side, "state", "training")) {
		note(health, "link", WARN, state, format("up"),
		     "Training is under way. Check again.");
		return;
	}

	note(health, "link", text_is(side, "state", "up") ? PASS : FAIL, state,
	     format("up"), remedy.text);
	note(health, "lanes",
	     get_number(side, "width") == LINK_LANES ? PASS : FAIL,
	     format("%s", get_text(side, "width")), format("%d", LINK_LANES),
	     remedy.text);
	judge_symmetry(health, chip, which);
	for_each_counter(counter, LAYER_LINKS)
		note_counter(health, counter, get(side, counter->name),
			     get(before, counter->name));
}

void judge_links(struct health *health)
{
	json_object *chip;

	for_each(chip, get(health->report, "devices")) {
		const char *bdf = get_text(chip, "bdf");
		json_object *old = chip_before(health, chip);

		if (!chip_is_selected(health->options, chip))
			continue;
		health->subject = format("%s", bdf);
		note_count(
			health, "chain", get_number(get(chip, "ctc"), "size"),
			0,
			format("See '%s topo'. A link that never came up shows as 'none'.",
			       PROGRAM)
				.text);
		for (size_t i = 0; i < SIDES; i++) {
			health->subject = format("%s/%s", bdf, side_names[i]);
			judge_side(health, chip, old, i);
		}
	}
}
