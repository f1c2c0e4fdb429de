// SPDX-License-Identifier: MIT
/* hm_smi check: gathers the facts, has each layer judge them, and reports. */
#include <stdlib.h>
#include <sys/utsname.h>

#include "check.h"

#define EXIT_UNHEALTHY 3

static void (*const judges[LAYERS])(struct health *health) = {
	[LAYER_PCIE] = judge_pcie,   [LAYER_CHIPS] = judge_chips,
	[LAYER_LINKS] = judge_links, [LAYER_RDMA] = judge_rdma,
	[LAYER_PEER] = judge_peer,
};

static bool survey(const struct options *options, json_object *report)
{
	json_object *chips = add(report, "devices", survey_chips(options));
	json_object *chip;

	for_each(chip, chips) {
		survey_pcie(chip);
		survey_condition(chip);
	}
	add(report, "ports", survey_ports());
	return chips_have_selected(options, chips, report);
}

static bool gather(struct health *health)
{
	const struct options *options = health->options;

	add(health->report, "interval_s", NULL);
	if (!get(options->settings, "sysfs") && !sysfs_is_mounted())
		return report_fail(
			health->report,
			"sysfs is not visible at /sys; mount it there, or name its folder with --sysfs");
	if (!survey(options, health->report))
		return false;
	if (!(options->given & OPT_INTERVAL))
		return true;

	add(health->report, "interval_s", short_decimal(options->interval));
	if (json_object_deep_copy(health->report, &health->before, NULL))
		must(NULL);
	sleep_seconds(options->interval);
	return survey(options, health->report);
}

static bool load_peer(struct health *health)
{
	json_object *settings = health->options->settings, *peer;

	add(health->report, "peer", NULL);
	if (!get(settings, "peer"))
		return true;
	health->peer = peer_load(get_text(settings, "peer"), health->report);
	if (!health->peer)
		return false;
	peer = add(health->report, "peer", json_object_new_object());
	add_text(peer, "host", get_text(health->peer, "host"));
	add_number(peer, "time_us", get_number(health->peer, "time_us"));
	return true;
}

static void judge(struct health *health)
{
	json_object *report = health->report, *totals, *line;
	json_object *lines = add(report, "checks", json_object_new_array());
	bool strict = health->options->given & OPT_STRICT;
	uint64_t counts[RESULTS] = { 0 };

	for (health->layer = 0; health->layer < LAYERS; health->layer++) {
		health->subject = format("host");
		judges[health->layer](health);
	}

	totals = add(report, "totals", json_object_new_object());
	for (size_t i = 0; i < RESULTS; i++) {
		for_each(line, lines)
			counts[i] += text_is(line, "result", result_names[i]);
		add_number(totals, result_names[i], counts[i]);
	}
	add_bool(report, "passed", !counts[FAIL] && !(strict && counts[WARN]));
}

static bool save_html(json_object *report, json_object *path)
{
	struct document page;
	bool ok;

	if (!path)
		return true;
	document_open(&page);
	health_print_html(page.out, report);
	document_close(&page);
	ok = file_save(report, json_object_get_string(path), 0666, &page);
	free(page.data);
	return ok;
}

bool check_run(const struct options *options, json_object *report)
{
	struct health health = { .options = options, .report = report };
	struct utsname system;
	bool ok;

	add_number(report, "exit_status", EXIT_FAILURE);
	add_text(report, "host", uname(&system) ? NULL : system.nodename);
	add(report, "settings", json_object_get(options->settings));
	ok = load_peer(&health) && gather(&health);
	add_number(report, "time_us", now_us());
	if (ok)
		judge(&health);
	json_object_put(health.before);
	json_object_put(health.peer);
	if (!ok)
		return false;

	if (!options->json)
		health_print(stdout, report);
	if (!save_html(report, get(options->settings, "html")))
		return false;
	ok = get_bool(report, "passed");
	add_number(report, "exit_status", ok ? EXIT_SUCCESS : EXIT_UNHEALTHY);
	return ok || report_fail(report, "the check failed: %s",
				 describe_totals(report).text);
}
