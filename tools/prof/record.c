// SPDX-License-Identifier: MIT
/* tcim-prof record. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record.h"
#include "sink.h"

#define DRAIN_NS 20000000
#define SAMPLE_NS 200000000
#define QUIET_NS 100000000
#define CLOCK_SLACK_NS (5 * NS_PER_S)
#define MAX_SECONDS 1e9
#define EXIT_CANNOT_RUN 127
#define EXIT_SIGNALLED 128

struct request {
	const char *folder;
	bool all;
	bool kernels;
	bool insight;
	int64_t duration;
	char **command; /* or NULL */
};

static struct chip chips[MAX_CHIPS];
static int num_chips;
static int64_t started;
static bool has_news;
static bool foreign_pids; /* in the tracepoints */
static bool has_room = true; /* for the trace to grow */
static pid_t running; /* the command, until it has been waited for */
static sigset_t original_mask;

static struct request parse(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "all", no_argument, NULL, 'a' },
		{ "duration", required_argument, NULL, 'd' },
		{ "kernels", no_argument, NULL, 'k' },
		{ "insight", no_argument, NULL, 'i' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct request request = { .duration = INT64_MAX };
	int option;

	while ((option = getopt_long(argc, argv, "+ho:", options, NULL)) !=
	       -1) {
		if (option == 'o')
			request.folder = optarg;
		else if (option == 'a')
			request.all = true;
		else if (option == 'k')
			request.kernels = true;
		else if (option == 'i')
			request.insight = true;
		else if (option == 'd')
			request.duration =
				NS_PER_S * option_number("--duration", optarg,
							 MAX_SECONDS);
		else
			usage(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
	}
	request.command = optind < argc ? argv + optind : NULL;
	if (!request.folder || !*request.folder)
		errx(EXIT_USAGE, "record needs -o DIR");
	if (!request.command && !request.all)
		errx(EXIT_USAGE, "record needs a command, or --all");
	if (request.command && request.duration != INT64_MAX)
		errx(EXIT_USAGE, "--duration is for --all with no command");
	return request;
}

/* Without /proc, the offset of a time namespace is unknown. */
static void check_clock(const struct drm_m50_event *event)
{
	static bool checked;

	if (checked)
		return;
	checked = true;
	if (event->end_ns < started - CLOCK_SLACK_NS ||
	    event->end_ns > driver_now() + CLOCK_SLACK_NS)
		writer_warn(
			"the chips' times are wrong, as the driver's clock is not this process's; in a time namespace, mount /proc");
}

static void take_event(struct chip *chip, const struct drm_m50_event *event)
{
	static int64_t ring_drained;

	check_clock(event);
	/* Kernels are named before their job is submitted. */
	if ((event->type == M50_EVENT_KERNELS ||
	     event->type == M50_EVENT_HANG) &&
	    event->submit_ns >= ring_drained) {
		ring_drained = driver_now();
		ring_drain(ring_drained);
	}
	if (event->pid && event->tid)
		counters_watch(event->pid);
	if (event->type == M50_EVENT_HANG)
		hangs_take(chip, event);
	else
		backlog_add_event(chip, event);
	has_news = true;
}

static void take_traced(const char *bdf, const struct drm_m50_event *event)
{
	struct drm_m50_event seen = *event;

	/* With no thread, the host's number is not taken for a process of this namespace. */
	if (foreign_pids)
		seen.tid = 0;
	for (int i = 0; i < num_chips; i++)
		if (!strcmp(chips[i].location.bdf, bdf))
			take_event(&chips[i], &seen);
}

/* The first call starts the driver's recording. */
static void drain_chip(struct chip *chip, bool kernels)
{
	static struct drm_m50_event events[M50_EVENTS_KEPT];
	struct drm_m50_events args = {
		.events = { (uintptr_t)events, ARRAY_SIZE(events),
			    sizeof(*events) },
		.flags = kernels ? M50_EVENTS_KERNELS : 0,
	};

	if (chip->fd < 0)
		return;
	if (ioctl(chip->fd, DRM_IOCTL_M50_EVENTS, &args)) {
		writer_warn("the recording of chip %s ended early: %m",
			    chip->location.bdf);
		close(chip->fd);
		chip->fd = -1;
		return;
	}
	chip->lost = args.lost;
	for (uint32_t i = 0; i < args.count; i++)
		take_event(chip, &events[i]);
}

static void drain(const struct request *request)
{
	if (request->all)
		tracepoints_drain(take_traced);
	for (int i = 0; i < num_chips; i++)
		drain_chip(&chips[i], request->kernels);
	has_news |= ring_drain(driver_now());
}

/* Returns the events that have been lost on their way to the recorder. */
static uint64_t sample(const struct request *request)
{
	uint64_t lost = ring_lost() + (request->all ? tracepoints_lost() : 0);
	int64_t now = driver_now();

	for (int i = 0; i < num_chips; i++) {
		lost += chips[i].lost;
		backlog_add_sample(&chips[i], now);
	}
	counters_sample(chips, num_chips, now);
	write_lost(now, lost + backlog_lost());
	has_room = writer_flush();
	return lost;
}

/* The library knows the causes of a refusal, and their remedies. */
static void warn_unrecorded(const struct chip *chip)
{
	const char *cause = strerror(errno);
	struct tcim_device *device = NULL;

	if (tcim_device_open(chip->index, &device))
		cause = tcim_last_error();
	writer_warn("chip %s is not recorded: %s", chip->location.bdf, cause);
	tcim_device_release(device);
}

static void find_chips(const struct request *request)
{
	while (num_chips < MAX_CHIPS &&
	       !tcim_device_locate(num_chips, &chips[num_chips].location)) {
		struct chip *chip = &chips[num_chips];

		chip->index = num_chips++;
		chip->fd = request->all ? -1 :
					  open(chip->location.node,
					       O_RDWR | O_CLOEXEC);
		/* The command cannot use a chip that the device cgroup withholds. */
		if (chip->fd < 0 && !request->all && errno != EPERM)
			warn_unrecorded(chip);
		if (request->insight)
			writer_add_rank(request->folder, chip->index);
		write_chip(chip);
	}
	if (!num_chips)
		writer_warn("only the host is recorded: %s", tcim_last_error());
}

static pid_t start_command(char **command, const sigset_t *mask)
{
	posix_spawnattr_t attributes;
	pid_t child;

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, mask);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	errno = posix_spawnp(&child, *command, NULL, &attributes, command,
			     environ);
	if (errno) {
		warn("cannot run %s", *command);
		child = -1;
	}
	posix_spawnattr_destroy(&attributes);
	return child;
}

static void show_some(void)
{
	backlog_show_some();
	has_room = writer_flush();
}

/* Records until @child ends or, with none, until the time is up or a signal comes. */
static int follow(const struct request *request, pid_t child,
		  const sigset_t *signals)
{
	const struct timespec pause = { .tv_nsec = DRAIN_NS };
	int64_t start = driver_now(), sampled = start, busy = start;
	int status;

	while (driver_now() - start < request->duration) {
		siginfo_t info;
		int number = sigtimedwait(signals, &info, &pause);

		if (number == SIGCHLD) {
			if (child && waitpid(child, &status, WNOHANG) == child)
				return WIFEXITED(status) ?
					       WEXITSTATUS(status) :
					       EXIT_SIGNALLED +
						       WTERMSIG(status);
		} else if (number > 0 && !child) {
			break;
		} else if (number > 0 && info.si_code != SI_KERNEL) {
			/* The terminal's signals reach the child by themselves. */
			kill(child, number);
		}
		drain(request);
		if (has_news)
			busy = driver_now();
		else if (has_room && driver_now() - busy >= QUIET_NS)
			show_some();
		has_news = false;
		if (driver_now() - sampled >= SAMPLE_NS) {
			sampled = driver_now();
			sample(request);
		}
	}
	return EXIT_SUCCESS;
}

/* Whatever ends the recorder early, its caller still gets to wait for the command. */
static void wait_for_command(void)
{
	if (running <= 0)
		return;
	sigprocmask(SIG_SETMASK, &original_mask, NULL);
	waitpid(running, NULL, 0);
}

/* Returns the signals that follow() is to wait for. */
static sigset_t block_signals(void)
{
	static const int handled[] = { SIGCHLD, SIGINT,	 SIGQUIT, SIGTERM,
				       SIGUSR1, SIGUSR2, SIGALRM };
	struct sigaction hangup;
	sigset_t signals, blocked;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(handled); i++)
		sigaddset(&signals, handled[i]);
	/* Not under nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	/* The write that would raise one of these then fails instead. */
	blocked = signals;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &blocked, &original_mask);
	signal(SIGCHLD, SIG_DFL);
	return signals;
}

/* Returns whether all that was collected is in the trace. */
static bool finish(const struct request *request)
{
	uint64_t lost;
	int64_t end;

	drain(request);
	ring_drain(FOR_GOOD);
	for (int i = 0; i < num_chips; i++)
		hangs_take_unfinished(&chips[i], request->all);
	/* The earliest events are kept, since later ones need their names. */
	sink_make_room = backlog_make_room;
	lost = sample(request);
	end = driver_now();
	while (backlog_show_some())
		;
	for (int i = 0; i < num_chips; i++)
		analysis_write(&chips[i], end);
	return writer_close(end, lost + backlog_lost()) && !backlog_lost();
}

int record_main(int argc, char **argv)
{
	struct request request = parse(argc, argv);
	sigset_t signals = block_signals();
	int status;

	atexit(wait_for_command);
	started = driver_now();
	if (request.all)
		tracepoints_start(request.kernels);
	writer_open(request.folder, driver_now());
	backlog_open(request.folder);
	foreign_pids = request.all && !in_host_pid_namespace();
	if (foreign_pids)
		writer_warn(
			"the chips' lanes have the host's process ids, and no arrows, as this is another PID namespace");
	find_chips(&request);
	analysis_open(request.folder, chips, num_chips);
	drain(&request);
	sample(&request);
	if (request.command) {
		ring_start();
		running = start_command(request.command, &original_mask);
	} else {
		warnx("recording");
	}
	status = running < 0 ? EXIT_CANNOT_RUN :
			       follow(&request, running, &signals);
	running = 0;

	if (!finish(&request) && !status)
		return EXIT_FAILURE;
	return status;
}
