// SPDX-License-Identifier: MIT
/* Child processes. */
#include <grp.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "harness.h"

pid_t child_start(void (*run)(void *arg), void *arg)
{
	pid_t pid = CHECK_SYS(fork());

	if (pid)
		return pid;
	run(arg);
	_exit(EXIT_SUCCESS);
}

int child_wait(pid_t pid)
{
	int status;

	CHECK_SYS(TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)));
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

void *shared_alloc(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	CHECK(memory != MAP_FAILED);
	return memory;
}

const char *sleeps_in(pid_t tid)
{
	const char *text = file_read("/proc/%d/wchan", tid);

	if (strcmp(text, "0") != 0)
		return text;
	/* On x86 before Linux 5.16, wchan needs frame pointers. Only root has the stack. */
	if (geteuid() || !strcmp(file_read("/proc/%d/syscall", tid), "running"))
		return "";
	return file_read("/proc/%d/stack", tid);
}

bool blocked_in_ioctl(pid_t tid, unsigned long request)
{
	/* "running", or the call's number and arguments. */
	const char *text = file_read("/proc/%d/syscall", tid);
	char *rest;

	if (strtol(text, &rest, 10) != SYS_ioctl)
		return false;
	rest = strchr(rest + 1, ' ');
	if (!rest || (uint32_t)strtoul(rest, NULL, 16) != (uint32_t)request)
		return false;

	/* A child's first ioctl waits for RCU in DRM, before the driver sees it. */
	text = sleeps_in(tid);
	return *text && !strstr(text, "rcu");
}

void become_user(uid_t uid)
{
	const struct group *render = getgrnam("render");

	CHECK(render);
	CHECK_SYS(setgroups(0, NULL));
	CHECK_SYS(setgid(render->gr_gid));
	CHECK_SYS(setuid(uid));
}
