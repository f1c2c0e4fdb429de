// SPDX-License-Identifier: MIT
/* tcim-prof record. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "record.h"

#define NS_PER_S 1000000000LL
#define DRAIN_NS 20000000
#define SAMPLE_NS 200000000
#define QUIET_NS 100000000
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
static bool has_news;

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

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

static void take_event(struct chip *chip, const struct drm_m50_event *event)
{
	static int64_t notes_drained;

	/* Kernels are named before their job is submitted. */
	if (event->type == M50_EVENT_KERNELS &&
	    event->submit_ns >= notes_drained) {
		notes_drained = now_ns();
		notes_drain(notes_drained);
	}
	if (event->pid)
		counters_watch(event->pid);
	backlog_add_event(chip, event);
	has_news = true;
}

static void take_traced(const char *bdf, const struct drm_m50_event *event)
{
	for (int i = 0; i < num_chips; i++)
		if (!strcmp(chips[i].location.bdf, bdf))
			take_event(&chips[i], event);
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
		warn("chip %d is not recorded from here on", chip->index);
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
	has_news |= notes_drain(now_ns());
}

/* Returns the events lost so far. */
static uint64_t sample(const struct request *request)
{
	uint64_t lost = notes_lost() + (request->all ? tracepoints_lost() : 0);
	int64_t now = now_ns();

	for (int i = 0; i < num_chips; i++) {
		lost += chips[i].lost;
		backlog_add_sample(&chips[i], now);
	}
	counters_sample(chips, num_chips, now);
	write_counter(HOST, LOST_EVENTS, now,
		      format("\"count\":%" PRIu64, lost).text);
	writer_flush();
	return lost;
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
		if (chip->fd < 0 && !request->all)
			warn("chip %d is not recorded: %s", chip->index,
			     chip->location.node);
		if (request->insight)
			writer_add_rank(request->folder, chip->index);
		write_chip(chip);
	}
	if (!num_chips)
		warnx("only the host is recorded: %s", tcim_last_error());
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

/* Records until @child ends or, with none, until the time is up or a signal comes. */
static int follow(const struct request *request, pid_t child,
		  const sigset_t *signals)
{
	const struct timespec pause = { .tv_nsec = DRAIN_NS };
	int64_t start = now_ns(), sampled = start, busy = start;
	int status;

	while (now_ns() - start < request->duration) {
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
			busy = now_ns();
		else if (now_ns() - busy >= QUIET_NS)
			backlog_show_some();
		has_news = false;
		if (now_ns() - sampled >= SAMPLE_NS) {
			sampled = now_ns();
			sample(request);
		}
	}
	return EXIT_SUCCESS;
}

int record_main(int argc, char **argv)
{
	static const int handled[] = { SIGCHLD, SIGINT, SIGQUIT, SIGTERM,
				       SIGHUP };
	struct request request = parse(argc, argv);
	sigset_t signals, original;
	pid_t child = 0;
	uint64_t lost;
	int64_t end;
	int status;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(handled); i++)
		sigaddset(&signals, handled[i]);
	sigprocmask(SIG_BLOCK, &signals, &original);
	signal(SIGCHLD, SIG_DFL);

	if (request.all)
		tracepoints_start(request.kernels);
	writer_open(request.folder, now_ns());
	backlog_open(request.folder);
	find_chips(&request);
	drain(&request);
	sample(&request);
	if (request.command) {
		notes_start();
		child = start_command(request.command, &original);
	} else {
		warnx("recording");
	}
	status = child < 0 ? EXIT_CANNOT_RUN :
			     follow(&request, child, &signals);

	drain(&request);
	notes_drain(FOR_GOOD);
	lost = sample(&request);
	end = now_ns();
	while (backlog_show_some())
		;
	for (int i = 0; i < num_chips; i++)
		analysis_write(&chips[i], end);
	writer_close();
	if (lost)
		warnx("%" PRIu64 " events were lost", lost);
	return status;
}
