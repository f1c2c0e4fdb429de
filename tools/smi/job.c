// SPDX-License-Identifier: MIT
/* A job that hung or is on a core: its process, its model and its container. */
#include <glob.h>
#include <regex.h>
#include <string.h>

#include "smi.h"

/* The kubelet has a folder NAMESPACE_NAME_UID here for each pod. */
#define POD_LOGS "/var/log/pods/"
#define HEX "[0-9a-f]"

/* The first group of @pattern in @text, or an empty line. */
static struct line match(const char *pattern, const char *text)
{
	struct line found = { "" };
	regmatch_t groups[2];
	regex_t regex;

	if (regcomp(&regex, pattern, REG_EXTENDED))
		must(NULL);
	if (!regexec(&regex, text, ARRAY_SIZE(groups), groups, 0))
		found = format("%.*s", (int)(groups[1].rm_eo - groups[1].rm_so),
			       text + groups[1].rm_so);
	regfree(&regex);
	return found;
}

static void replace(char *text, char from, char to)
{
	while ((text = strchr(text, from)))
		*text = to;
}

/* As NAMESPACE/NAME, neither of which can have an underscore. */
static struct line pod_name(const char *uid)
{
	struct line name = { "" };
	glob_t found;

	if (!*uid || glob(format(POD_LOGS "*_*_%s", uid).text, 0, NULL, &found))
		return name;
	name = format("%s", found.gl_pathv[0] + strlen(POD_LOGS));
	globfree(&found);
	*strrchr(name.text, '_') = '\0';
	replace(name.text, '_', '/');
	return name;
}

void job_add_name(json_object *job, const char *key, const char *text)
{
	add_text(job, key, *text ? name_unescape(text).text : NULL);
}

/* Docker, Podman, containerd and CRI-O all put their ids in the path. */
void job_add_cgroup(json_object *job, const char *text)
{
	struct line uid =
		match("kubepods.*[-/]pod(" HEX "{8}[-_0-9a-f]{24,28})", text);

	/* In the name of a systemd slice, a hyphen would mean a parent. */
	replace(uid.text, '_', '-');
	job_add_name(job, "cgroup", text);
	job_add_name(job, "container",
		     match(".*[-/:](" HEX "{64})", text).text);
	job_add_name(job, "pod_uid", uid.text);
	job_add_name(job, "pod", pod_name(uid.text).text);
}

json_object *job_read(const char *bdf, const char *folder)
{
	static const char *const numbers[] = {
		"pid",	  "host_pid", "uid",	  "stream",    "job",
		"kernel", "kernels",  "still_us", "timeout_us"
	};
	const char *own = strcmp(folder, "last_hang") ? "owner_gone" :
							"time_us";
	json_object *first =
			    chip_number(bdf, format("%s/%s", folder, own).text),
		    *job;

	if (!first)
		return NULL;
	job = must(json_object_new_object());
	add(job, own, first);
	add_text(job, "name",
		 name_unescape(chip_file(bdf, folder, "comm").text).text);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		add(job, numbers[i],
		    chip_number(bdf, format("%s/%s", folder, numbers[i]).text));
	job_add_name(job, "model", chip_file(bdf, folder, "model").text);
	job_add_name(job, "operator", chip_file(bdf, folder, "operator").text);
	job_add_cgroup(job, chip_file(bdf, folder, "cgroup").text);
	return job;
}

struct line job_process(json_object *job)
{
	bool here = get_number(job, "pid");

	return format("%s[%s%s]", name_escape(get_text(job, "name")).text,
		      get_text(job, here ? "pid" : "host_pid"),
		      here ? "" : " on the host");
}

void job_print_names(FILE *out, json_object *job, const char *before,
		     const char *after)
{
	static const char *const keys[] = { "model",   "operator",  "pod",
					    "pod_uid", "container", "cgroup" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (get(job, keys[i]))
			fprintf(out, "%s%s: %s%s", before, keys[i],
				name_escape(get_text(job, keys[i])).text,
				after);
}
