/* SPDX-License-Identifier: MIT */
/*
 * Failures from the field, at the level of ioctls. A case named sNN_ belongs to
 * scenario NN of Documentation/scenarios.rst.
 *
 * Most cases want the "scenarios" machine of boots.toml: chips 0 and 1 behind a
 * switch, and chip 2 below a hot-plug port. The rest are selected by name.
 */
#ifndef M50_SCENARIO_H
#define M50_SCENARIO_H

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "harness.h"

#define HOTPLUG_CHIP 2
/* Time-outs in ms: of a stream that is meant to hang, and of one that is not. */
#define HASTY 100
#define PATIENT 60000

#define CHECK_SYSFS(chip, name, text)                                    \
	(sysfs_is(chip, name, text) ? (void)0 :                          \
				      FAIL("%s is '%s', not '%s'", name, \
					   sysfs_text(chip, name), text))
#define CHECK_HAS(text, part) \
	(strstr(text, part) ? (void)0 : FAIL("no '%s' in: %s", part, text))

/* A case that starts with chip 0's back-off off, since root's hangs add up. */
#define SCENARIO(name)                         \
	static void scenario_##name(void);     \
	TEST(name)                             \
	{                                      \
		set(0, "backoff_limit_ms", 0); \
		need_error_reports();          \
		scenario_##name();             \
	}                                      \
	static void scenario_##name(void)

/* The machine: machine.c */

/* Before Linux 6.0, the port driver leaves a switch's ports with their error reports off. */
void need_error_reports(void);
void set(int chip, const char *name, int64_t value);
void set_parameter(const char *name, int64_t value);
/* Lets the driver wait for as long as a test holds a reset or a transfer. */
void be_patient(void);
/* Makes a rung that gets no answer fail soon. */
void be_impatient(void);
/* Gives a transfer twice more the fault that has led, or will lead, to a held IPU reset. */
void repeat_dma_fault(const char *command);
/* Runs @check in a child, whose first transfer aborts every time. */
void check_with_three_aborts(void (*check)(void *), void *arg);
/* Model counters, added up over all kinds of reset. */
int64_t model_resets(int chip);
void qmp(const char *command, const char *fmt, ...) PRINTF(2);
/* Checks a property of the model, given as JSON. */
void check_property(int chip, const char *name, const char *value);
/* Pages that drivers have pinned. */
int64_t pinned_pages(void);
/*
 * Brackets hot-plug events, in which Linux 6.12's pciehp takes two locks of its
 * own in both orders. Lockdep would report that, and then check nothing more.
 */
void hotplug_begin(void);
void hotplug_end(void);
void driver_unbind(int chip);
int driver_bind(int chip);
/* Keeps memory_mib, which the machine must have set. */
void module_reload(const char *extra);

/* Users of a chip: client.c */

/* Has a model loaded, which adds its weights to its input. */
struct client {
	int fd;
	struct stream stream;
	struct bo weights, input, sum, host_in, host_out;
	struct job *job;
	unsigned int round;
};

struct client *client_on(int fd, uint32_t flags);
struct client *client_new(int chip);
void client_load(struct client *client);
/* Submits a new input. */
uint64_t client_submit(struct client *client);
/* The job's status, acknowledged. Success with a wrong result fails the case. */
int client_wait(struct client *client, uint64_t seqno);
int client_run(struct client *client);
/* Expects the weights to be reported as lost, and the model to work once loaded. */
void client_restore(struct client *client);

/* A thread that runs a model, loads it again when it is lost, and bears no error. */
struct load {
	struct client *client;
	pthread_t thread;
	atomic_uint rounds;
	atomic_uint reloads;
	atomic_bool stop;
};

struct load *load_start(struct client *client);
/* Waits until it has run again. */
void load_advance(struct load *load);
void load_stop(struct load *load);

/* A stream with a job that hangs, and outlasts a loss of memory. */
struct hang {
	int fd;
	struct stream stream;
	struct job *job;
};

struct hang *hang_new(int chip, uint32_t timeout_ms, uint32_t flags);
void hang_submit(struct hang *hang);
/* Both give the job's status, acknowledged. */
int hang_wait(struct hang *hang);
int hang_run(struct hang *hang);
/* Returns once its reset has reached the firmware, which holds it. */
void hang_into_held_reset(int chip, struct hang *hang);

/* A process that is inside a manual reset. It exits with 0 if that works. */
pid_t reset_start(int chip, uint32_t flags);

/* What the operator sees: watch.c. A text lasts until the next of its kind. */

int kmsg_open(void);
/* The messages since the last call. */
const char *kmsg_read(int fd);
/* Waits for a message that has @part, and returns it. */
const char *kmsg_wait(int fd, const char *part);
int uevent_open(void);
/* The next change of the chip's state, with a line for each variable. */
const char *uevent_wait(int fd, int chip);
void coredump_dismiss(int chip);
const char *coredump_wait(int chip);
unsigned int count_of(const char *text, const char *part);

#endif
