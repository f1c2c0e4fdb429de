// SPDX-License-Identifier: MIT
/* Runs the checks of the self-test, and tells how each went as soon as it has. */
#include <inttypes.h>

#include "selftest.h"

static const char *const verdicts[] = {
	[HELD] = "held",
	[REFUTED] = "refuted",
	[FAILED] = "failed",
	[UNTESTED] = "untested",
};

uint64_t trial_counter(const struct trial *trial, const char *name)
{
	json_object *value = chip_number(trial->location.bdf, name);
	uint64_t number = json_object_get_uint64(value);

	json_object_put(value);
	return number;
}

/* The driver redoes a stuck transfer unseen, which must not pass for success here. */
static enum verdict judge(struct trial *trial, const struct check *check)
{
	uint64_t faults = trial_counter(trial, "stats/dma_faults");
	enum verdict verdict;

	if (!check->resets && !text_is(trial->chip, "state", "ready"))
		return conclude(trial, UNTESTED, "the chip is %s",
				get_text(trial->chip, "state"));

	verdict = check->run(trial);
	faults = trial_counter(trial, "stats/dma_faults") - faults;
	if (faults && verdict != FAILED)
		return conclude(trial, FAILED,
				"transfers that timed out or aborted: %" PRIu64,
				faults);
	return verdict;
}

static void print_heading(const struct trial *trial)
{
	printf("Device %u (%s)%s\n", trial->index, trial->location.bdf,
	       trial->emulated ?
		       " is the QEMU model, and says nothing about a card." :
		       "");
}

static bool run_checks(const struct options *options, struct trial *trial,
		       json_object *result)
{
	json_object *list = add(result, "checks", json_object_new_array());
	unsigned int counts[ARRAY_SIZE(verdicts)] = { 0 };

	for (const struct check *check = checks; check->name; check++) {
		json_object *entry = append_object(list);
		enum verdict verdict;

		/* Shown first, in case the check takes the machine down. */
		if (!options->json)
			printf("  %-14s %s\n", check->name, check->assumption);
		flush_stdout();

		trial->chip = chip_describe(trial->index, &trial->location);
		verdict = judge(trial, check);
		json_object_put(trial->chip);
		counts[verdict]++;

		add_text(entry, "name", check->name);
		add_text(entry, "assumption", check->assumption);
		add_text(entry, "result", verdicts[verdict]);
		add_text(entry, "detail", trial->detail.text);
		if (!options->json)
			printf("  %-14s %s: %s\n", "", verdicts[verdict],
			       trial->detail.text);
	}

	if (!options->json)
		printf("%u held, %u refuted, %u failed, %u untested.\n",
		       counts[HELD], counts[REFUTED], counts[FAILED],
		       counts[UNTESTED]);
	add_bool(result, "passed", !counts[FAILED]);
	return !counts[FAILED];
}

static bool hold(struct trial *trial, json_object *report)
{
	struct tcim_device_info info;
	enum tcim_status status;

	if (tcim_device_locate(trial->index, &trial->location))
		return report_fail(report, "%s", library_error());
	if (!reset_is_allowed("selftest -d", trial->location.bdf, report))
		return false;

	status = tcim_device_open(trial->index, &trial->device);
	if (!status)
		status = tcim_device_set_exclusive(trial->device, true);
	if (status == TCIM_UNAVAILABLE)
		return report_fail(
			report,
			"device %u is in use; stop the processes that '%s -d %s' lists",
			trial->index, PROGRAM, trial->location.bdf);
	if (status || tcim_device_query(trial->device, &info))
		return report_fail(report, "%s", library_error());
	trial->emulated = info.emulated;
	return true;
}

static bool test_chip(const struct options *options, unsigned int index,
		      json_object *report)
{
	struct trial trial = { .index = index,
			       .full = options->given & OPT_FULL };
	bool ok = hold(&trial, report);

	if (ok) {
		json_object *result = append_object(get(report, "selftest"));

		add_number(result, "device", index);
		add_text(result, "bdf", trial.location.bdf);
		add_bool(result, "emulated", trial.emulated);
		if (!options->json)
			print_heading(&trial);
		ok = run_checks(options, &trial, result) ||
		     report_fail(
			     report,
			     "device %u failed its self-test; '%s bundle -d %s' packs what a bug report needs",
			     index, PROGRAM, trial.location.bdf);
	}
	tcim_device_release(trial.device);
	return ok;
}

/* A chip that fails does not keep the others from their turn. */
bool selftest_run(const struct options *options, json_object *report)
{
	unsigned int first, count = options->device ? 1 : tcim_device_count();
	struct tcim_location location;

	add(report, "selftest", json_object_new_array());
	if (!chip_find(options, &first, &location, report))
		return false;
	for (unsigned int i = 0; i < (count ?: 1); i++) {
		json_object *earlier = json_object_get(get(report, "error"));

		if (!test_chip(options, first + i, report) && earlier)
			report_fail(report, "%s; %s",
				    json_object_get_string(earlier),
				    get_text(report, "error"));
		json_object_put(earlier);
	}
	return !get(report, "error");
}
