// SPDX-License-Identifier: MIT
/* Processes that are killed or stopped at the worst moment. */
#include <sched.h>
#include <sys/mman.h>

#include "scenario.h"

static atomic_uint *progress;

static void submit_and_wait(void *arg)
{
	struct hang *hang = arg;

	hang->job->args.deadline_ns = M50_NO_DEADLINE;
	CHECK_OK(job_try(hang->job, hang->stream,
			 M50_SUBMIT_WAIT | M50_SUBMIT_ACK));
	CHECK_EQ(hang->job->args.status, -ETIMEDOUT);
}

static void wait_only(void *arg)
{
	CHECK_EQ(hang_run(arg), -ETIMEDOUT);
}

static void copy_pinned_pages(void *arg)
{
	const struct bo *bo = arg;
	void *data = mmap(NULL, bo->size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	CHECK(data != MAP_FAILED);
	CHECK_OK(bo_write(bo, 0, data, bo->size));
}

/* Frees buffers, or closes files, that queued jobs hold. */
static void let_go_for_ever(bool whole_file)
{
	int fd = chip_open(0);
	struct job *job = job_new(fd);

	for (;; ++*progress) {
		struct stream stream = stream_create(fd, PATIENT, 0);
		struct bo bo = bo_host(fd, 1);

		job->args.buffers.count = 0;
		job_use(job, &bo, READ);
		job_submit(job, stream);
		if (whole_file) {
			CHECK_SYS(munmap(bo.map, bo.size));
			CHECK_SYS(close(fd));
			fd = chip_open(0);
		} else {
			bo_free(&bo);
			stream_destroy(stream);
		}
	}
}

static void free_for_ever(void *unused)
{
	(void)unused;
	let_go_for_ever(false);
}

static void close_for_ever(void *unused)
{
	(void)unused;
	let_go_for_ever(true);
}

static void kill_promptly(pid_t pid)
{
	int64_t start = now_ns();

	CHECK_SYS(kill(pid, SIGKILL));
	CHECK_EQ(child_wait(pid), -SIGKILL);
	CHECK_LE(now_ns() - start, 2 * SECOND);
}

static pid_t start_blocked(void (*run)(void *), void *arg,
			   unsigned long request)
{
	pid_t pid = child_start(run, arg);

	WAIT_UNTIL(blocked_in_ioctl(pid, request));
	return pid;
}

static void kill_in_full_swing(void (*run)(void *))
{
	unsigned int before = *progress;
	pid_t pid = child_start(run, NULL);

	WAIT_UNTIL(*progress >= before + 3);
	kill_promptly(pid);
}

/* Starts a process that is the only holder of its file, and of a hung job. */
static pid_t start_owner(void (*run)(void *), unsigned long request,
			 uint32_t timeout_ms)
{
	struct hang *hang = hang_new(0, timeout_ms, 0);
	pid_t pid = start_blocked(run, hang, request);

	CHECK_SYS(munmap(hang->job->text_source.map,
			 hang->job->text_source.size));
	CHECK_SYS(close(hang->fd));
	return pid;
}

SCENARIO(s04_sigkill_with_dead_firmware)
{
	int64_t pinned = pinned_pages();
	pid_t submitter, waiter, copier;
	struct bo bo;

	progress = shared_alloc(sizeof(*progress));
	be_patient();
	CHECK_OK(sysfs_write(0, "auto_reset", "never"));
	fault(0, "firmware-dead on");
	submitter = start_owner(submit_and_wait, DRM_IOCTL_M50_SUBMIT, PATIENT);
	waiter = start_owner(wait_only, DRM_IOCTL_M50_WAIT, PATIENT);
	model_wait(0, "hung_tiles", 8);
	bo = bo_device(chip_open(0), MIB);
	fault(0, "dma-stuck always --until release");
	copier = start_blocked(copy_pinned_pages, &bo, DRM_IOCTL_M50_BO_COPY);
	model_wait(0, "dma_active", 1);

	kill_in_full_swing(free_for_ever);
	kill_in_full_swing(close_for_ever);
	kill_promptly(submitter);
	kill_promptly(waiter);
	kill_promptly(copier);
	CHECK(pinned_pages() > pinned);

	/* The channel ignores the order to stop, and later reads the pages. */
	set(0, "drain_limit_ms", 0);
	set_parameter("dma_timeout_ms", 1);
	wait_state(0, "failed");
	CHECK(pinned_pages() > pinned);
	fault(0, "dma-release");
	WAIT_UNTIL(model_counter(0, "dma_active") == 0);

	be_patient();
	fault(0, "clear");
	chip_reset(bo.fd, 0);
	WAIT_UNTIL(pinned_pages() == pinned);
}

enum phase { DRAINING, IPU_RESET, SELF_TEST, LINK_DOWN };

static void newcomer(void *unused)
{
	(void)unused;
	check_chip_works(chip_open(0));
}

static void advance_to(enum phase phase)
{
	int64_t resets = model_counter(0, "ipu_resets");

	if (phase == DRAINING)
		return;
	fault(0, "ipu-release");
	model_wait(0, "resets_held", 1);
	if (phase == SELF_TEST) {
		fault(0, "ipu-hold");
		fault(0, "reset-release");
		model_wait(0, "ipu_resets", resets + 1);
		model_wait(0, "busy_tiles", 8);
	}
}

static void check_fate(pid_t pid, int signal)
{
	if (signal == SIGSTOP)
		CHECK_SYS(kill(pid, SIGCONT));
	CHECK_EQ(child_wait(pid), signal == SIGSTOP ? 0 : -signal);
}

/* A job that is held on core 1 keeps the reset in its first phase. */
static void signal_during(enum phase phase, int signal, struct client *held)
{
	int64_t resets = sysfs_number(0, "reset_count");
	pid_t owner, resetter, new;
	uint64_t seqno;

	fault(0, "reset-hold");
	fault(0, "ipu-hold 0xf0");
	seqno = job_submit(held->job, held->stream);
	model_wait(0, "busy_tiles", 4);
	owner = start_owner(wait_only, DRM_IOCTL_M50_WAIT, HASTY);
	wait_state(0, "resetting");
	resetter = reset_start(0, phase == LINK_DOWN ? M50_RESET_FULL : 0);
	advance_to(phase);
	if (phase == LINK_DOWN)
		CHECK_EQ(model_counter(0, "link_up"), 0);

	CHECK_SYS(kill(owner, signal));
	CHECK_SYS(kill(resetter, signal));
	if (signal != SIGSTOP) {
		check_fate(owner, signal);
		check_fate(resetter, signal);
	}
	new = start_blocked(newcomer, NULL, DRM_IOCTL_M50_BO_CREATE);
	CHECK_SYSFS(0, "state", "resetting");

	fault(0, "clear");
	CHECK_OK(child_wait(new));
	CHECK_EQ(sysfs_number(0, "reset_count"), resets + 1);
	CHECK_OK(stream_wait(held->stream, seqno, 0).status);
	if (signal == SIGSTOP) {
		check_fate(owner, signal);
		check_fate(resetter, signal);
	}
}

SCENARIO(s05_signals_in_each_phase_of_a_reset)
{
	static const int signals[] = { SIGINT, SIGKILL, SIGSTOP };
	struct client *held = client_new(0);

	/* A shell starts a command in the background with SIGINT ignored. */
	signal(SIGINT, SIG_DFL);
	be_patient();
	set(0, "drain_ms", PATIENT);
	held->job->args.core_mask = 0x2;
	for (enum phase phase = DRAINING; phase <= LINK_DOWN; phase++) {
		/* Each phase and each signal; in the long run, each pair. */
		for (int i = 0; i < repeats(1, ARRAY_SIZE(signals)); i++) {
			int number = signals[(phase + i) % ARRAY_SIZE(signals)];

			context("phase %d, signal %d", phase, number);
			client_load(held);
			signal_during(phase, number, held);
		}
	}
}

static void load_and_run(void *unused)
{
	struct client *client = client_new(0);

	(void)unused;
	for (;; ++*progress)
		CHECK_OK(client_run(client));
}

static void check_all_memory_is_zero(void)
{
	int fd = chip_open(0);
	uint64_t total = chip_info(fd).memory_total;
	void *data = shared_alloc(MIB);
	struct bo all;

	WAIT_UNTIL(chip_info(fd).memory_used == 0);
	all = bo_device(fd, total);
	for (uint64_t at = 0; at < total; at += MIB) {
		uint64_t size = total - at < MIB ? total - at : MIB;

		CHECK_OK(bo_read(&all, at, data, size));
		CHECK(all_bytes(data, size, 0));
	}
}

static void kill_at_random(int rounds)
{
	int64_t span = 10 * MS, pinned = pinned_pages();
	uint64_t seed = 20;
	int ran = 0;

	progress = shared_alloc(sizeof(*progress));
	for (int round = 0; round < rounds; round++) {
		pid_t pid;

		context("round %d", round);
		*progress = 0;
		pid = child_start(load_and_run, NULL);
		usleep(random_next(&seed) % span / 1000);
		CHECK_SYS(kill(pid, SIGKILL));
		CHECK_EQ(child_wait(pid), -SIGKILL);

		/* On any machine, about one in three gets past its first job. */
		ran += *progress > 0;
		span = *progress ? span * 2 / 3 : span * 5 / 4;
	}
	note("%d of %d were killed after their first job", ran, rounds);
	CHECK_GE(ran, rounds / 10);
	check_all_memory_is_zero();
	CHECK_EQ(pinned_pages(), pinned);
}

SCENARIO(s20_sigkill_at_50_random_moments)
{
	kill_at_random(50);
}

/* This takes minutes on the debug kernel. */
SCENARIO(stock_s20_sigkill_at_many_random_moments)
{
	kill_at_random(repeats(50, 500));
}

static void wait_with_shifted_clock(void *hang)
{
	struct stream stream = ((struct hang *)hang)->stream;
	int64_t deadline = now_ns() + 50 * MS;

	CHECK_GE(deadline, 100000 * SECOND);
	CHECK_EQ(IOCTL(stream.fd, WAIT, wait, .stream = stream.id, .seqno = 1,
		       .deadline_ns = deadline),
		 -ETIME);
	CHECK_GE(now_ns(), deadline);
}

SCENARIO(deadline_is_on_the_clock_of_a_time_namespace)
{
	struct hang *hang = hang_new(0, PATIENT, 0);

	hang_submit(hang);
	CHECK_SYS(unshare(CLONE_NEWTIME));
	CHECK_OK(file_write("/proc/self/timens_offsets", "monotonic 100000 0"));
	CHECK_OK(child_wait(child_start(wait_with_shifted_clock, hang)));
	set(0, "timeout_max_ms", HASTY);
	CHECK_EQ(hang_wait(hang), -ETIMEDOUT);
}
