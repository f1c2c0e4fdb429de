/* SPDX-License-Identifier: MIT */
/*
 * What guest tests share. A test program is a file of TEST() cases; main() is
 * in main.c. A helper that returns void or an object fails the case if it
 * cannot do its work. One that returns int gives 0 or a negative errno.
 */
#ifndef M50_HARNESS_H
#define M50_HARNESS_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <unistd.h>

#include "fault.h"
#include "m50_accel.h"
#include "m50_events.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MAX_CHIPS 12
#define KIB 1024ULL
#define MIB (1024 * KIB)
#define MS 1000000LL
#define SECOND (1000 * MS)
#define PRINTF(n) __attribute__((format(printf, n, (n) + 1)))

/* How long anything that should happen may take, on a slow emulator. */
#define PATIENCE (30 * SECOND)

/* Cases: main.c */

/*
 * Cases run in the order written, each in a process group of its own that is
 * killed at its end. Then, on every chip, faults are cleared, the settings in
 * sysfs, module parameters included, are put back and a chip that is not ready
 * is reset. The case fails if it left device memory in use or caused a guest
 * error.
 *
 * Arguments select the cases whose names contain one of them; "-WORD" leaves
 * those cases out.
 */
#define TEST(name) TEST_WITHIN(name, 120)
#define TEST_WITHIN(name, seconds)                                \
	static void test_##name(void);                            \
	__attribute__((constructor)) static void add_##name(void) \
	{                                                         \
		test_add(#name, test_##name, seconds);            \
	}                                                         \
	static void test_##name(void)

void test_add(const char *name, void (*run)(void), int seconds);

/* Checks: check.c. A failure ends the process, from whichever thread. */

#define FAIL(...) test_fail(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("not: %s", #condition))
#define CHECK_OP(a, op, b)                                                  \
	do {                                                                \
		long long a_ = (a);                                         \
		long long b_ = (b);                                         \
		if (!(a_ op b_))                                            \
			test_fail_op(__FILE__, __LINE__, #a " " #op " " #b, \
				     a_, b_);                               \
	} while (0)
#define CHECK_EQ(a, b) CHECK_OP(a, ==, b)
#define CHECK_NE(a, b) CHECK_OP(a, !=, b)
#define CHECK_GE(a, b) CHECK_OP(a, >=, b)
#define CHECK_LE(a, b) CHECK_OP(a, <=, b)
#define CHECK_OK(call) CHECK_OP(call, ==, 0)
/* For libc's calls, which give -1 and set errno. Has the call's value. */
#define CHECK_SYS(call) test_check_sys(__FILE__, __LINE__, #call, call)

/* Polls until the condition holds, and fails after PATIENCE. */
#define WAIT_UNTIL(condition)                                  \
	do {                                                   \
		int64_t began_ = now_ns();                     \
		while (!(condition)) {                         \
			if (!pause_since(began_))              \
				FAIL("never: %s", #condition); \
		}                                              \
	} while (0)

#define EXIT_SKIP 77

_Noreturn void test_fail(const char *file, int line, const char *fmt, ...)
	PRINTF(3);
_Noreturn void test_fail_op(const char *file, int line, const char *text,
			    long long a, long long b);
long test_check_sys(const char *file, int line, const char *text, long value);
/* For what the kernel lacks. The runner allows it on other kernels than ours only. */
_Noreturn void skip(const char *why);
void note(const char *fmt, ...) PRINTF(1);
/* Names what this thread is doing, such as a loop's round, should it fail. */
void context(const char *fmt, ...) PRINTF(1);

/* If set, it is shown the left side of a failing comparison, and may exit. */
extern void (*test_before_failing)(long long value);

int64_t env_number(const char *name, int64_t otherwise);
/* How often to repeat something: in `make test`, and under M50_LONG in `make test-all`. */
int repeats(int usual, int in_long_run);
/* M50_SEED, or a new seed. It is printed. */
uint64_t test_seed(void);
int64_t now_ns(void);
/* Sleeps for a part of the time since @began. False once that is past PATIENCE. */
bool pause_since(int64_t began);
uint64_t random_next(uint64_t *state);
void pattern_fill(void *data, size_t size, uint64_t seed);
bool pattern_matches(const void *data, size_t size, uint64_t seed);
bool all_bytes(const void *data, size_t size, uint8_t value);

/* Processes: process.c */

/* Forks. The child runs @run and exits with 0. */
pid_t child_start(void (*run)(void *arg), void *arg);
/* Waits for its end: the exit status, or minus the signal. */
int child_wait(pid_t pid);
/* Zeroed memory that children share. */
void *shared_alloc(size_t size);
/* A text with the kernel function in which a process or thread sleeps; empty if it runs. */
const char *sleeps_in(pid_t tid);
/* Whether a process or thread sleeps inside this ioctl. */
bool blocked_in_ioctl(pid_t tid, unsigned long request);
/* Gives up root, to be @uid in the group of the device nodes. */
void become_user(uid_t uid);

/* trace.c: runs @run in a child, and returns how many system calls it made. */
int64_t count_system_calls(void (*run)(void *arg), void *arg);

/* Files, sysfs and the model: chip.c. Chips count in PCI order, as m50-fault's. */

/* The text, less its last newline, lasts until this thread's next read. */
const char *file_read(const char *fmt, ...) PRINTF(1);
int64_t file_number(const char *path);
int file_write(const char *path, const char *fmt, ...) PRINTF(2);

/* The PCI functions present, bound or not. */
int chip_count(void);
/* Fails the case if there are fewer: it is in the wrong boot. */
void need_chips(int count);
bool have_fault_injection(void);
void need_fault_injection(void);
bool linux_is_before(long major, long minor);
/* The slots of the host's bounce buffers that are in use. */
int64_t swiotlb_used(void);
/* Skips the case if the machine could not go on after a suspend. */
void need_suspend(void);
/* Such as "0000:01:00.0". Fixed at start-up, so it outlasts a removal. */
const char *chip_address(int chip);
/* Its path in /dev, until the next call; NULL if the driver is not bound. */
const char *chip_node(int chip);
/* DRM shows a new node a moment before it can be opened. */
bool chip_opens(int chip);
int chip_open(int chip);

/* Attributes of the PCI device, such as "state" and "stats/hangs". */
const char *sysfs_text(int chip, const char *name);
int64_t sysfs_number(int chip, const char *name);
bool sysfs_is(int chip, const char *name, const char *text);
int sysfs_write(int chip, const char *name, const char *fmt, ...) PRINTF(3);
void wait_state(int chip, const char *state);

/* Runs a command of m50-fault. */
void fault(int chip, const char *fmt, ...) PRINTF(2);
int64_t model_counter(int chip, const char *key);
void model_wait(int chip, const char *key, int64_t min);

/* Ioctls: ioctls.c */

/* One ioctl, which is not restarted after a signal. */
int try_ioctl(int fd, unsigned long request, void *arg);
/* With the structure's fields: IOCTL(fd, RESET, reset, .flags = 1). */
#define IOCTL(fd, NAME, name, ...)          \
	try_ioctl(fd, DRM_IOCTL_M50_##NAME, \
		  &(struct drm_m50_##name){ __VA_ARGS__ })

/* The request's bit in a set of the driver's ioctls; 0 for another's ioctl. */
uint64_t ioctl_bit(unsigned long request);
/* Fails unless the set has every ioctl that the running driver has. */
void check_every_ioctl(int fd, uint64_t set);

struct drm_m50_info chip_info(int fd);
struct drm_m50_reset chip_reset(int fd, uint32_t flags);

struct bo {
	int fd;
	uint32_t handle;
	uint64_t size;
	uint64_t addr; /* of a device buffer */
	uint8_t *map; /* of a host buffer */
};

struct bo bo_create(int fd, uint64_t size, uint32_t flags);
struct bo bo_device(int fd, uint64_t size);
struct bo bo_host(int fd, uint64_t size);
void bo_free(struct bo *bo);
struct drm_m50_bo_info bo_info(const struct bo *bo);
int bo_write(const struct bo *bo, uint64_t offset, const void *data,
	     uint64_t size);
int bo_read(const struct bo *bo, uint64_t offset, void *data, uint64_t size);
/* A pattern over the whole of a buffer of either kind. */
void bo_fill(const struct bo *bo, uint64_t seed);
bool bo_matches(const struct bo *bo, uint64_t seed);

struct stream {
	int fd;
	uint32_t id;
};

/* A time-out of 0 is the default. */
struct stream stream_create(int fd, uint32_t timeout_ms, uint32_t flags);
void stream_destroy(struct stream stream);
struct drm_m50_stream_control stream_control(struct stream stream,
					     uint32_t flags);
/* Waits for the job's end. */
struct drm_m50_wait stream_wait(struct stream stream, uint64_t seqno,
				uint32_t flags);
bool stream_ended(struct stream stream, uint64_t seqno);

uint32_t syncobj_create(int fd, uint32_t flags);
/* -ETIME at the deadline, which is absolute; 0 only looks. */
int syncobj_wait(int fd, uint32_t handle, uint64_t point, int64_t deadline_ns);

/* Jobs of stand-in kernels: job.c */

enum opcode {
	OP_NOP,
	OP_DELAY,
	OP_HANG,
	OP_COPY,
	OP_RELU,
	OP_ADD,
	OP_SEND = 13,
	OP_RECV,
};

#define READ M50_ACCESS_READ
#define WRITE M50_ACCESS_WRITE
#define WHOLE M50_ACCESS_WHOLE

/*
 * A job may be submitted many times, to any stream of its file. Set the other
 * fields of @args, such as core_mask and tag, directly.
 */
struct job {
	int fd;
	struct drm_m50_submit args;
	/* One more than the limits, so that a test can pass them. */
	struct drm_m50_buffer_ref buffers[M50_MAX_BUFFERS + 1];
	struct drm_m50_copy copies_in[M50_MAX_COPIES + 1];
	struct drm_m50_launch launches[M50_MAX_LAUNCHES + 1];
	struct drm_m50_copy copies_out[M50_MAX_COPIES + 1];
	struct drm_m50_sync waits[M50_MAX_SYNCS + 1];
	struct drm_m50_sync signals[M50_MAX_SYNCS + 1];
	/* Code and parameters, made with the first kernel. */
	struct bo text;
	struct bo text_source;
	uint8_t image[32 * KIB];
	size_t image_used;
};

/* Its kernels are in a device buffer that it READs, lost with the memory. */
struct job *job_new(int fd);
/* It copies its kernels in by itself, so it runs after memory is lost. */
struct job *job_new_self_loading(int fd);
void job_free(struct job *job);

/* Names a buffer, or adds to its access. Returns its index. */
uint32_t job_use(struct job *job, const struct bo *bo, uint32_t access);
/* As much as the smaller buffer holds. The result may be adjusted. */
struct drm_m50_copy *job_copy_in(struct job *job, const struct bo *device,
				 const struct bo *host);
struct drm_m50_copy *job_copy_out(struct job *job, const struct bo *host,
				  const struct bo *device);
struct drm_m50_launch *job_kernel(struct job *job, enum opcode opcode,
				  size_t count, const uint64_t *args);
void job_nop(struct job *job);
void job_delay(struct job *job, uint64_t microseconds);
void job_hang(struct job *job);
/* A COPY kernel. @from is READ, unless the job has written it already. */
void job_copy(struct job *job, const struct bo *to, const struct bo *from);
void job_after(struct job *job, uint32_t syncobj, uint64_t point);
void job_signal(struct job *job, uint32_t syncobj, uint64_t point);
/* Writes the kernels again, after memory was lost. */
void job_reload(struct job *job);

/* Adding a kernel waits through a reset; none of these does more than SUBMIT. */
int job_try(struct job *job, struct stream stream, uint32_t flags);
/* Returns the sequence number. */
uint64_t job_submit(struct job *job, struct stream stream);
/* Submits, waits and acknowledges. Returns the job's status. */
int job_run(struct job *job, struct stream stream);

/* Proves with a new stream that data goes through a kernel on each core. */
void check_chip_works(int fd);

#endif
