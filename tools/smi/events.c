// SPDX-License-Identifier: MIT
/*
 * The event stream. Changes come from the driver's uevents, so that none is
 * merged with the next. A look at sysfs each second covers what they miss: a
 * container that gets none, and an idle chip, which is not found lost until
 * somebody asks.
 */
#include <libudev.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "smi.h"

#define LOOK_MS 1000

/*
 * @chips has, by PCI address, the "device", "state" and "reset_count" last
 * printed, "doubted" once sysfs has differed from those, and its health
 * as "seen" at the last look.
 */
struct watcher {
	const struct options *options;
	json_object *chips;
	struct line only; /* the address that -d meant at the start */
	unsigned int printed;
};

static bool finished(const struct watcher *watcher)
{
	return watcher->options->count &&
	       watcher->printed == watcher->options->count;
}

static json_object *event_new(const char *kind, const char *bdf,
			      json_object *chip)
{
	static const char *const keys[] = {
		"state",       "reset_count", "cause",	  "rung",
		"memory_lost", "pid",	      "host_pid", "name",
		"model",       "operator",    "cgroup",	  "container",
		"pod_uid",     "pod",	      "subject",  "text"
	};
	json_object *event = report_new();

	add_text(event, "event", kind);
	add_number(event, "time_us", now_us());
	add_number(event, "device", get_number(chip, "device"));
	add_text(event, "bdf", bdf);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		add(event, keys[i], NULL);
	return event;
}

static void event_print(json_object *event)
{
	printf("%s device %s %s %s",
	       format_time(get_number(event, "time_us")).text,
	       get_text(event, "device"), get_text(event, "bdf"),
	       get_text(event, "event"));
	if (get(event, "state"))
		printf(": %s, resets %s", get_text(event, "state"),
		       get_text(event, "reset_count"));
	if (length(get(event, "cause")))
		printf(", cause %s", join_words(get(event, "cause")).text);
	if (get(event, "rung"))
		printf(", rung %s", get_text(event, "rung"));
	if (get(event, "memory_lost"))
		printf(", memory %s",
		       get_bool(event, "memory_lost") ? "lost" : "kept");
	if (get(event, "subject"))
		printf(" (%s): %s", get_text(event, "subject"),
		       get_text(event, "text"));
	else if (get(event, "pid"))
		printf(", in %s", job_process(event).text);
	job_print_names(stdout, event, ", ", "");
	putchar('\n');
}

/* These take the event over. */
static void tell(struct watcher *watcher, json_object *event)
{
	if (!finished(watcher)) {
		if (watcher->options->json)
			report_print(stdout, event);
		else
			event_print(event);
		flush_stdout();
		watcher->printed++;
	}
	json_object_put(event);
}

static void emit(struct watcher *watcher, json_object *chip, json_object *event)
{
	add(chip, "state", json_object_get(get(event, "state")));
	add(chip, "reset_count", json_object_get(get(event, "reset_count")));
	add_bool(chip, "doubted", false);
	tell(watcher, event);
}

/* If the warning is of a stall, it names the job as a hang's event does. */
static void name_stalled_job(json_object *event, json_object *chip)
{
	static const char *const keys[] = { "pid",	 "host_pid", "name",
					    "model",	 "operator", "cgroup",
					    "container", "pod_uid",  "pod" };
	json_object *core;

	for_each(core, get(chip, "cores")) {
		if (!text_is(event, "subject", health_stall_subject(core).text))
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
			add(event, keys[i],
			    json_object_get(get(get(core, "job"), keys[i])));
	}
}

/* Links and the sensor say nothing during a recovery. */
static void look_at_health(struct watcher *watcher, const char *bdf,
			   json_object *chip)
{
	json_object *now = chip_describe_health(bdf), *changes, *change;

	if (!text_is(now, "state", "ready")) {
		json_object_put(now);
		return;
	}
	changes = health_changes(get(chip, "seen"), now);
	for_each(change, changes) {
		json_object *event =
			event_new(get_text(change, "event"), bdf, chip);

		add_text(event, "subject", get_text(change, "subject"));
		add_text(event, "text", get_text(change, "text"));
		if (text_is(event, "event", "warning"))
			name_stalled_job(event, now);
		tell(watcher, event);
	}
	json_object_put(changes);
	add(chip, "seen", now);
}

/* A difference counts the second time, when its uevent has had time to come. */
static void look_at(struct watcher *watcher, const char *bdf, json_object *chip)
{
	json_object *event = event_new("status", bdf, chip);
	bool differs;

	add(event, "state", chip_text(bdf, "state"));
	add(event, "reset_count", chip_number(bdf, "reset_count"));
	differs =
		get(event, "state") &&
		(!text_is(chip, "state", get_text(event, "state")) ||
		 !text_is(chip, "reset_count", get_text(event, "reset_count")));

	if (differs && (!get(chip, "state") || get_bool(chip, "doubted"))) {
		emit(watcher, chip, event);
	} else {
		add_bool(chip, "doubted", differs);
		json_object_put(event);
	}
}

static void look(struct watcher *watcher)
{
	json_object *before = must(watcher->chips);
	struct tcim_location location;

	watcher->chips = json_object_new_object();
	for (unsigned int i = 0; !tcim_device_locate(i, &location); i++) {
		const char *bdf = location.bdf;
		json_object *chip;

		if (*watcher->only.text && strcmp(watcher->only.text, bdf) != 0)
			continue;
		chip = add(watcher->chips, bdf,
			   json_object_get(get(before, bdf)) ?:
				   json_object_new_object());
		add_number(chip, "device", i);
		look_at(watcher, bdf, chip);
		look_at_health(watcher, bdf, chip);
	}

	json_object_object_foreach(before, bdf, chip) {
		if (!get(watcher->chips, bdf))
			emit(watcher, chip, event_new("removed", bdf, chip));
	}
	json_object_put(before);
}

static const char *variable(struct udev_device *uevent, const char *name)
{
	return udev_device_get_property_value(uevent, name) ?: "";
}

/* A uevent has the host's number for a process, wherever it is received. */
static uint64_t local_pid(const char *bdf, uint64_t host_pid)
{
	json_object *hang;
	uint64_t pid;

	if (in_host_pid_namespace())
		return host_pid;
	hang = job_read(bdf, "last_hang");
	pid = get_number(hang, "host_pid") == host_pid ?
		      get_number(hang, "pid") :
		      0;
	json_object_put(hang);
	return pid;
}

static json_object *parse_change(struct udev_device *uevent, const char *bdf,
				 json_object *chip)
{
	json_object *event = event_new("change", bdf, chip);
	const char *rung = variable(uevent, "M50_RUNG");
	const char *pid = variable(uevent, "M50_PID");

	add_text(event, "state", variable(uevent, "M50_STATE"));
	add_number(event, "reset_count",
		   strtoull(variable(uevent, "M50_RESET_COUNT"), NULL, 10));
	add(event, "cause", parse_words(variable(uevent, "M50_CAUSE")));
	if (strcmp(rung, "none") != 0)
		add_text(event, "rung", rung);
	if (!text_is(event, "state", "resetting"))
		add_bool(event, "memory_lost",
			 *variable(uevent, "M50_MEMORY_LOST") == '1');
	if (*pid) {
		add_number(event, "host_pid", strtoul(pid, NULL, 10));
		add_number(event, "pid",
			   local_pid(bdf, get_number(event, "host_pid")));
		job_add_name(event, "model", variable(uevent, "M50_MODEL"));
		job_add_name(event, "operator",
			     variable(uevent, "M50_OPERATOR"));
		job_add_cgroup(event, variable(uevent, "M50_CGROUP"));
		add_text(event, "name",
			 name_unescape(variable(uevent, "M50_COMM")).text);
	}
	return event;
}

/* After an overflow, which is the only error, the looks catch up. */
static void receive(struct watcher *watcher, struct udev_monitor *monitor)
{
	struct udev_device *uevent = udev_monitor_receive_device(monitor);

	if (!uevent)
		return;
	json_object_object_foreach(watcher->chips, bdf, chip) {
		if (*variable(uevent, "M50_STATE") &&
		    strstr(variable(uevent, "DEVPATH"),
			   format("/%s/", bdf).text))
			emit(watcher, chip, parse_change(uevent, bdf, chip));
	}
	udev_device_unref(uevent);
}

/* Returns NULL where uevents cannot be had. They come straight, so udevd need not run. */
static struct udev_monitor *listen_to_kernel(struct udev *udev)
{
	struct udev_monitor *monitor =
		udev_monitor_new_from_netlink(udev, "kernel");

	if (monitor && udev_monitor_enable_receiving(monitor) < 0)
		return udev_monitor_unref(monitor);
	return monitor;
}

static int64_t monotonic_ms(void)
{
	return clock_ns(CLOCK_MONOTONIC) / NS_PER_MS;
}

bool events_run(const struct options *options, json_object *report)
{
	struct watcher watcher = { .options = options };
	struct pollfd kernel = { .events = POLLIN };
	struct tcim_location location;
	struct udev_monitor *monitor;
	int64_t next_look = 0;
	struct udev *udev;
	unsigned int index;

	if (!chip_find(options, &index, &location, report))
		return false;
	if (options->device)
		watcher.only = format("%s", location.bdf);
	watcher.chips = json_object_new_object();
	/* Before the first look, so that nothing falls between the two. */
	udev = must(udev_new());
	monitor = listen_to_kernel(udev);
	kernel.fd = monitor ? udev_monitor_get_fd(monitor) : -1;

	while (!finished(&watcher)) {
		int64_t wait = next_look - monotonic_ms();

		if (wait <= 0) {
			look(&watcher);
			next_look = monotonic_ms() + LOOK_MS;
		} else if (poll(&kernel, 1, wait) > 0) {
			receive(&watcher, monitor);
		}
	}

	udev_monitor_unref(monitor);
	udev_unref(udev);
	json_object_put(watcher.chips);
	return true;
}
