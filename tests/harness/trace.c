// SPDX-License-Identifier: MIT
/* Counts system calls. */
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "harness.h"

int64_t count_system_calls(void (*run)(void *arg), void *arg)
{
	pid_t pid = CHECK_SYS(fork());
	int64_t stops = 0;
	int status;

	if (!pid) {
		CHECK_SYS(ptrace(PTRACE_TRACEME, 0, NULL, NULL));
		kill(getpid(), SIGSTOP);
		run(arg);
		_exit(EXIT_SUCCESS);
	}

	for (;;) {
		CHECK_SYS(waitpid(pid, &status, 0));
		if (!WIFSTOPPED(status))
			break;
		stops += WSTOPSIG(status) == SIGTRAP;
		CHECK_SYS(ptrace(PTRACE_SYSCALL, pid, NULL, NULL));
	}
	CHECK_OK(status);
	/* Each call stops twice, but for the exit. */
	return stops / 2;
}
