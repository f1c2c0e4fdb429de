// SPDX-License-Identifier: MIT
/* Starts the soak's processes, and kills clients at random. */
#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>

#include "soak.h"
#include "xh2a.h"

#define CLIENTS (CHIPS * KINDS)

struct soak *soak;

static struct role self;
static pid_t clients[CLIENTS], injectors[CHIPS];
static int injectors_running;
static long kills, outage_exits, loss_exits;

static pid_t start(void (*run)(void *), int chip, int kind)
{
	struct role role = { chip, kind, random_next(&self.random) };

	return child_start(run, &role);
}

static void start_client(int slot)
{
	clients[slot] = start(client_run, slot / KINDS, slot % KINDS);
}

static void ended(pid_t pid, int status)
{
	for (int chip = 0; chip < CHIPS; chip++) {
		if (pid != injectors[chip])
			continue;
		if (status)
			FAIL("chip %d's injector failed", chip);
		injectors[chip] = 0;
		injectors_running--;
	}
	for (int slot = 0; slot < CLIENTS; slot++) {
		if (pid != clients[slot])
			continue;
		if (status == W_EXITCODE(EXIT_OUTAGE, 0))
			outage_exits++;
		else if (status == W_EXITCODE(EXIT_LOST_MEMORY, 0))
			loss_exits++;
		else if (status == W_EXITCODE(0, SIGKILL))
			kills++;
		else
			FAIL("client %d failed, status %#x", slot, status);
		start_client(slot);
	}
}

/* Always true, so that it can lead a condition. */
static bool reap(void)
{
	int status;
	pid_t pid;

	while ((pid = CHECK_SYS(waitpid(-1, &status, WNOHANG))))
		ended(pid, status);
	return true;
}

static void wait_for_result(int slot)
{
	atomic_long *results = &soak->chips[slot / KINDS].results[slot % KINDS];
	int64_t began = now_ns();
	long before = *results;

	context("client %d", slot);
	WAIT_UNTIL(reap() &&
		   (*results > before || now_ns() - began > 10 * SECOND));
	/* On a slow machine, faults can come faster than a client reloads. */
	soak->chips[slot / KINDS].calm = true;
	WAIT_UNTIL(reap() && *results > before);
	soak->chips[slot / KINDS].calm = false;
}

static void kill_client(int slot, int within_ms)
{
	pid_t pid = clients[slot];

	usleep(below(&self, within_ms * 1000));
	CHECK_SYS(kill(pid, SIGKILL));
	WAIT_UNTIL(reap() && clients[slot] != pid);
}

static long sum(const char *attribute)
{
	return sysfs_number(0, attribute) + sysfs_number(1, attribute);
}

static void report(int64_t seconds)
{
	long results = 0, dealt = 0, timeouts = 0;

	for (int chip = 0; chip < CHIPS; chip++) {
		for (int kind = 0; kind < KINDS; kind++)
			results += soak->chips[chip].results[kind];
		dealt += soak->chips[chip].dealt_hangs;
		timeouts += soak->chips[chip].timeouts;
	}
	injector_report();
	note("%" PRId64 " s, %ld right results", seconds, results);
	note("clients: %ld killed, %ld ended by a failed or lost chip", kills,
	     outage_exits);
	note("%ld time-outs reported, for %ld hangs dealt to clients", timeouts,
	     dealt);
	note("%ld reloads after ESTALE", soak->reloads);
	note("cancelled: %ld stateful jobs, %ld jobs cut off a fourth time",
	     soak->stateful_cancelled, soak->out_of_reruns);
	note("preserved caches: %ld times kept through a loss of memory, %ld times lost",
	     soak->caches_kept, soak->caches_lost);
	note("vendor's interface: %ld groups cancelled, %ld clients ended by EBADF",
	     soak->groups_cancelled, loss_exits);
}

TEST_WITHIN(soak, 7 * 24 * 3600)
{
	int64_t began = now_ns();
	long resets, reruns, generations;

	need_chips(CHIPS);
	xh2a_load();
	self.random = test_seed();
	soak = shared_alloc(sizeof(*soak));
	soak->faults = env_number("M50_FAULTS", 2000);
	injector_init();
	resets = sum("reset_count");
	reruns = sum("stats/reruns");
	generations = sum("generation");

	for (int slot = 0; slot < CLIENTS; slot++)
		start_client(slot);
	for (; injectors_running < CHIPS; injectors_running++)
		injectors[injectors_running] =
			start(injector_run, injectors_running, 0);

	while (injectors_running) {
		int slot = below(&self, CLIENTS);

		/* First, so that a kill cannot hide a client that is stuck. */
		wait_for_result(slot);
		kill_client(slot, 2000);
		if (!below(&self, 4))
			kill_client(slot, 100);
	}

	for (int slot = 0; slot < CLIENTS; slot++)
		wait_for_result(slot);
	for (int slot = 0; slot < CLIENTS; slot++) {
		CHECK_SYS(kill(clients[slot], SIGKILL));
		CHECK_EQ(child_wait(clients[slot]), -SIGKILL);
	}
	report((now_ns() - began) / SECOND);
	note("%ld resets, of which %ld lost memory; %ld jobs rerun",
	     sum("reset_count") - resets, sum("generation") - generations,
	     sum("stats/reruns") - reruns);
}
