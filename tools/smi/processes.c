// SPDX-License-Identifier: MIT
/* Who has a chip open, from the DRM keys in /proc/PID/fdinfo. */
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "smi.h"

#define TEXT_SIZE 4096

struct scan {
	json_object *chips;
	json_object *seen; /* a set of client ids */
};

static struct line word_after(const char *text, const char *key)
{
	const char *value = find_line(text, key) ?: "";

	return format("%.*s", (int)strcspn(value, " \t\n"), value);
}

static void accumulate(json_object *process, const char *key, const char *info,
		       const char *drm_key)
{
	char *unit;
	uint64_t value = strtoull(find_line(info, drm_key) ?: "", &unit, 10);

	if (!strncmp(unit, " KiB", 4))
		value <<= 10;
	else if (!strncmp(unit, " MiB", 4))
		value <<= 20;
	add_number(process, key, get_number(process, key) + value);
}

static void keep_greatest(json_object *process, const char *key,
			  const char *info, const char *drm_key)
{
	const char *text = find_line(info, drm_key);
	uint64_t value = strtoull(text ?: "", NULL, 10);

	if (text && (!get(process, key) || value > get_number(process, key)))
		add_number(process, key, value);
}

/* A process with several clients shows the highest of their values. */
static void add_scheduling(json_object *process, json_object *chip,
			   const char *info)
{
	struct line priority = word_after(info, "m50-priority:");
	double share =
		strtod(find_line(info, "m50-last-second:") ?: "", NULL) / 1e7;

	if (!*priority.text)
		return;
	if (!get(process, "priority") || text_is(process, "priority", "low") ||
	    !strcmp(priority.text, "high"))
		add_text(process, "priority", priority.text);
	share /= length(get(chip, "cores")) ?: 1;
	add(process, "share_percent",
	    decimal(share + json_object_get_double(
				    get(process, "share_percent")),
		    1));
	keep_greatest(process, "timeout_ns", info, "m50-timeout:");
	keep_greatest(process, "penalty_ns", info, "m50-penalty:");
}

/* Returns the chip's entry for @pid, or NULL if the process has just ended. */
static json_object *find_process(json_object *chip, const char *pid)
{
	json_object *processes = get(chip, "processes");
	json_object *process = element(processes, length(processes) - 1);
	char status[TEXT_SIZE];
	struct line name;

	if (process && text_is(process, "pid", pid))
		return process;
	if (!file_read(format("/proc/%s/comm", pid).text, name.text,
		       sizeof(name.text)) ||
	    !file_read(format("/proc/%s/status", pid).text, status,
		       sizeof(status)))
		return NULL;

	process = append_object(processes);
	add_number(process, "pid", strtoul(pid, NULL, 10));
	add_number(process, "uid",
		   strtoul(word_after(status, "Uid:").text, NULL, 10));
	add_text(process, "name", name.text);
	add(process, "priority", NULL);
	add(process, "share_percent", NULL);
	add(process, "timeout_ns", NULL);
	add(process, "penalty_ns", NULL);
	return process;
}

static void scan_file(struct scan *scan, const char *pid, const char *fd)
{
	json_object *chip, *process;
	char info[TEXT_SIZE];
	struct line id;

	if (!file_read(format("/proc/%s/fdinfo/%s", pid, fd).text, info,
		       sizeof(info)))
		return;
	/* dup() and fork() give one client several descriptors. */
	id = word_after(info, "drm-client-id:");
	if (get(scan->seen, id.text))
		return;

	for_each(chip, scan->chips) {
		if (!text_is(chip, "bdf", word_after(info, "drm-pdev:").text))
			continue;
		process = find_process(chip, pid);
		if (!process)
			return;
		add_bool(scan->seen, id.text, true);
		add_number(process, "clients",
			   get_number(process, "clients") + 1);
		accumulate(process, "device_memory", info, "drm-total-ddr:");
		accumulate(process, "host_memory", info, "drm-total-memory:");
		accumulate(process, "busy_ns", info, "drm-engine-ipu:");
		add_scheduling(process, chip, info);
	}
}

static void scan_process(struct scan *scan, const char *pid)
{
	DIR *fds = opendir(format("/proc/%s/fd", pid).text);
	const struct dirent *entry;

	if (!fds)
		return;
	while ((entry = readdir(fds)))
		if (is_chip_node(fds, entry->d_name))
			scan_file(scan, pid, entry->d_name);
	closedir(fds);
}

static void scan_all(json_object *chips)
{
	DIR *proc = opendir("/proc");
	struct scan scan = { .chips = chips };
	const struct dirent *entry;

	if (!proc)
		return;
	scan.seen = json_object_new_object();
	while ((entry = readdir(proc)))
		if (isdigit((unsigned char)*entry->d_name))
			scan_process(&scan, entry->d_name);
	json_object_put(scan.seen);
	closedir(proc);
}

/* Clients of other users and other containers are counted, since they cannot be seen. */
static json_object *count_hidden(json_object *chip)
{
	int64_t hidden = get_number(chip, "clients");
	json_object *process;

	if (!get(chip, "clients"))
		return NULL;
	for_each(process, get(chip, "processes"))
		hidden -= get_number(process, "clients");
	return json_object_new_int64(hidden > 0 ? hidden : 0);
}

void processes_collect(json_object *chips)
{
	bool in_use = false;
	json_object *chip;

	for_each(chip, chips) {
		add(chip, "processes", json_object_new_array());
		in_use |= get_number(chip, "clients") > 0;
	}
	if (in_use)
		scan_all(chips);
	for_each(chip, chips)
		add(chip, "hidden_clients", count_hidden(chip));
}
