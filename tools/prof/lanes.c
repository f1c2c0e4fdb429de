// SPDX-License-Identifier: MIT
/* Puts the library's and the driver's events in their lanes. */
#include <errno.h>

#include "record.h"

#define CHANNELS_EACH_WAY 8
#define LANES_PER_CORE 3
/* The library's events are read first, so an address may have been used again since. */
#define USES_KEPT 4

/* For each chip and address: USES_KEPT names, the latest first. */
static struct lh_table *kernel_names;

static struct line kernel_key(uint32_t chip, uint64_t address)
{
	return format("%u %" PRIx64, chip, address);
}

static void remember_kernel(const struct prof_event *host)
{
	struct line key = kernel_key(host->device, host->address);
	struct prof_event *uses = table_find(kernel_names, key.text);

	if (!uses) {
		uses = must(calloc(USES_KEPT, sizeof(*uses)));
		table_add(&kernel_names, key.text, uses);
	}
	memmove(uses + 1, uses, (USES_KEPT - 1) * sizeof(*uses));
	*uses = *host;
}

static const struct prof_event *find_kernel(int chip, uint64_t address,
					    const struct drm_m50_event *event)
{
	const struct prof_event *uses =
		table_find(kernel_names, kernel_key(chip, address).text);

	for (int i = 0; uses && i < USES_KEPT; i++)
		if (uses[i].end_ns && uses[i].end_ns <= event->submit_ns)
			return uses[i].pid == event->pid ? &uses[i] : NULL;
	return NULL;
}

void show_host_event(struct prof_event *host)
{
	host->name[sizeof(host->name) - 1] = '\0';
	if (host->type == PROF_EVENT_KERNEL)
		remember_kernel(host);
	else if (host->type == PROF_EVENT_STEP)
		analysis_add_step(host->end_ns);
	else if (host->type == PROF_EVENT_CALL ||
		 host->type == PROF_EVENT_RANGE)
		write_slice(thread_lane(host->pid, host->tid),
			    host->type == PROF_EVENT_CALL ? KIND_CALL :
							    KIND_RANGE,
			    host->name, host->start_ns, host->end_ns, "");
}

/* Debian 11 has no strerrorname_np(). */
static const char *status_name(int status)
{
#define NAME(error) [error] = #error
	static const char *const names[] = {
		[0] = "OK",   NAME(EBUSY),  NAME(ECANCELED), NAME(EINTR),
		NAME(EINVAL), NAME(EIO),    NAME(ENODEV),    NAME(ENOLINK),
		NAME(ENOMEM), NAME(ENOTTY), NAME(ESTALE),    NAME(ETIMEDOUT),
	};
#undef NAME

	if (status > 0 || status <= -(int)ARRAY_SIZE(names))
		return "unknown";
	return names[-status] ?: "unknown";
}

static struct line job_args(const struct drm_m50_event *event)
{
	return format(
		"\"pid\":%u,\"stream\":%u,\"seqno\":%llu,\"tag\":\"0x%llx\"",
		event->pid, event->stream, event->seqno, event->tag);
}

/* For a job and for a run, whose counts are both of earlier attempts. */
static struct line job_name(const struct drm_m50_event *event)
{
	const char *mark = event->count ? " (rerun)" : "";

	if (event->status == -ETIMEDOUT)
		mark = " (guilty)";
	else if (event->status)
		mark = event->type == M50_EVENT_RUN ? " (cut off)" :
						      " (failed)";
	return format("Job 0x%llx%s", event->tag, mark);
}

static void show_cause(const struct drm_m50_event *event, const char *name,
		       struct lane lane)
{
	if (event->pid && event->tid)
		write_arrow(thread_lane(event->pid, event->tid), name,
			    event->submit_ns, lane, event->start_ns);
}

static void show_job(const struct chip *chip, const struct drm_m50_event *event)
{
	int64_t at_head = MAX(event->submit_ns, (int64_t)event->value);
	struct line args = job_args(event);
	struct lane lane = chip_lane(
		chip->index, LANE_STREAM + event->stream_key,
		format("Stream %u of %u", event->stream, event->pid).text);

	if (at_head < event->start_ns)
		write_slice(lane, KIND_QUEUED, "Queued", at_head,
			    event->start_ns, args.text);
	write_slice(
		lane, KIND_JOB, job_name(event).text, event->start_ns,
		event->end_ns,
		format("%s,\"status\":\"%s\",\"reruns\":%u,\"queued_us\":%.3f",
		       args.text, status_name(event->status), event->count,
		       (event->start_ns - event->submit_ns) / 1e3)
			.text);
	show_cause(event, "Submit", lane);
}

static int first_core(const struct drm_m50_event *event)
{
	return event->where & 1 ? 0 : 1;
}

static struct lane core_lane(const struct chip *chip, int core, enum kind kind)
{
	static const char *const suffixes[] = { "", " kernels",
						" communication" };
	int row = kind == KIND_KERNEL ? 1 : kind == KIND_COMMUNICATION ? 2 : 0;

	return chip_lane(chip->index, LANE_CORE + LANES_PER_CORE * core + row,
			 format("Core %d%s", core, suffixes[row]).text);
}

static void show_run(struct chip *chip, const struct drm_m50_event *event)
{
	int first = first_core(event);
	enum kind kind = KIND_COMPUTE;

	if (event->status)
		kind = KIND_WASTED;
	else if (chip->detailed[first].stream_key == event->stream_key &&
		 chip->detailed[first].seqno == event->seqno)
		kind = KIND_RUN;
	chip->detailed[first].seqno = 0;
	if (kind != KIND_RUN)
		analysis_add_task(chip, first,
				  event->status ? STOPPED : COMPUTING,
				  event->start_ns, event->end_ns);

	for (int core = first; core < CORES; core++) {
		if (event->where & 1U << core)
			write_slice(core_lane(chip, core, kind), kind,
				    job_name(event).text, event->start_ns,
				    event->end_ns, job_args(event).text);
		/* A job on both cores is counted once. */
		if (kind == KIND_COMPUTE)
			kind = KIND_RUN;
	}
}

static void count_link_bytes(struct chip *chip, const struct prof_event *host,
			     const struct drm_m50_event *event)
{
	for (uint32_t i = 0; host && i < event->count; i++) {
		if (host->link)
			chip->bytes[host->link == PROF_SENDS ? LINK_SENT :
							       LINK_RECEIVED] +=
				host->link_bytes;
		host = find_kernel(chip->index, host->next_address, event);
	}
}

/*
 * Kernels that were seen finished in one look go by the first. Its end brought about
 * that look, so the others took no longer than the interrupt did.
 */
static void show_kernels(struct chip *chip, const struct drm_m50_event *event)
{
	const struct prof_event *host =
		find_kernel(chip->index, event->value, event);
	bool communicates = host && host->link;
	enum kind kind = communicates ? KIND_COMMUNICATION : KIND_KERNEL;
	int core = first_core(event);

	count_link_bytes(chip, host, event);
	chip->detailed[core].stream_key = event->stream_key;
	chip->detailed[core].seqno = event->seqno;
	analysis_add_task(chip, core, communicates ? COMMUNICATING : COMPUTING,
			  event->start_ns, event->end_ns);
	write_slice(core_lane(chip, core, kind), kind,
		    host ? host->name : "Kernel", event->start_ns,
		    event->end_ns,
		    format("%s,\"first\":%u,\"kernels\":%u",
			   job_args(event).text, event->first, event->count)
			    .text);
}

static void show_unfinished(struct chip *chip,
			    const struct drm_m50_event *event)
{
	analysis_add_task(chip, first_core(event), STOPPED, event->start_ns,
			  event->end_ns);
	for (int core = 0; core < CORES; core++)
		if (event->where & 1U << core)
			write_slice(core_lane(chip, core, KIND_WASTED),
				    KIND_WASTED, "Job (unfinished)",
				    event->start_ns, event->end_ns, "");
}

void show_hang(struct chip *chip, const struct drm_m50_event *event,
	       json_object *names)
{
	const struct prof_event *host =
		find_kernel(chip->index, event->value, event);
	json_object *args = names ?: must(json_object_new_object());
	struct line name = format("%s", host ? host->name : "Kernel");
	char *text;

	if (get(args, "operator"))
		name = format("%s",
			      json_object_get_string(get(args, "operator")));
	else if (host)
		add_text(args, "operator", host->name);
	add_number(args, "pid", event->pid);
	add_number(args, "stream", event->stream);
	add_number(args, "seqno", event->seqno);
	add_number(args, "kernel", event->first);
	add_number(args, "of", event->count);
	add_bool(args, "unfinished", !event->status);

	/* The writer adds the braces. */
	text = must(strdup(
		json_object_to_json_string_ext(args, JSON_C_TO_STRING_PLAIN)));
	text[strlen(text) - 1] = '\0';
	write_slice(core_lane(chip, first_core(event), KIND_KERNEL), KIND_HANG,
		    format("%s (%s)", name.text,
			   event->status ? "hung" : "unfinished")
			    .text,
		    event->start_ns, event->end_ns, text + 1);
	if (!event->status)
		show_unfinished(chip, event);
	free(text);
	json_object_put(args);
}

static void show_dma(struct chip *chip, const struct drm_m50_event *event)
{
	bool in = event->where < CHANNELS_EACH_WAY;
	struct lane lane =
		chip_lane(chip->index, LANE_DMA + event->where,
			  format("DMA %s chip, channel %u", in ? "to" : "from",
				 event->where % CHANNELS_EACH_WAY)
				  .text);

	chip->bytes[in ? TO_CHIP : FROM_CHIP] += event->value;
	write_slice(lane, KIND_DMA, in ? "Copy in" : "Copy out",
		    event->start_ns, event->end_ns,
		    format("%s,\"bytes\":%llu", job_args(event).text,
			   event->value)
			    .text);
	if (!event->seqno && event->first)
		show_cause(event, "Copy", lane);
}

/* Its size is not given as "bytes", which readers take to have crossed the bus. */
static void show_sysdma(const struct chip *chip,
			const struct drm_m50_event *event)
{
	struct lane lane =
		chip_lane(chip->index, LANE_SYSDMA, "DMA within chip");

	write_slice(lane, KIND_DMA, "Copy within chip", event->start_ns,
		    event->end_ns,
		    format("%s,\"size\":%llu", job_args(event).text,
			   event->value)
			    .text);
	if (event->first)
		show_cause(event, "Copy", lane);
}

static void show_phase(struct chip *chip, const struct drm_m50_event *event)
{
	static const char *const phases[] = {
		[M50_PHASE_DRAIN] = "Drain",
		[M50_PHASE_QUIESCE] = "Quiesce",
		[M50_PHASE_RESTORE] = "Restore",
		[M50_PHASE_RESET] = "Reset",
		[M50_PHASE_SELFTEST] = "Self-test",
		[M50_PHASE_TRAIN] = "Train links",
	};
	static const char *const rungs[] = {
		[M50_RUNG_NONE] = "",
		[M50_RUNG_IPU] = " (ipu)",
		[M50_RUNG_IPU_PAUSED] = " (ipu-paused)",
		[M50_RUNG_FLR] = " (flr)",
		[M50_RUNG_FULL] = " (full)",
	};
	bool trains = event->where == M50_PHASE_TRAIN;

	if (event->where >= ARRAY_SIZE(phases) ||
	    event->first >= ARRAY_SIZE(rungs))
		return;
	analysis_add_task(chip, trains ? TRACK_TRAINING : TRACK_RECOVERY,
			  STOPPED, event->start_ns, event->end_ns);
	write_slice(
		trains ?
			chip_lane(chip->index, LANE_TRAINING, "Link training") :
			chip_lane(chip->index, LANE_RECOVERY, "Recovery"),
		KIND_RECOVERY,
		format("%s%s", phases[event->where], rungs[event->first]).text,
		event->start_ns, event->end_ns,
		format("\"status\":\"%s\"", status_name(event->status)).text);
}

void show_event(struct chip *chip, const struct drm_m50_event *event)
{
	switch (event->type) {
	case M50_EVENT_RUN:
		show_run(chip, event);
		break;
	case M50_EVENT_KERNELS:
		show_kernels(chip, event);
		break;
	case M50_EVENT_DMA:
		show_dma(chip, event);
		break;
	case M50_EVENT_SYSDMA:
		show_sysdma(chip, event);
		break;
	case M50_EVENT_JOB:
		show_job(chip, event);
		break;
	case M50_EVENT_PHASE:
		show_phase(chip, event);
		break;
	}
}
