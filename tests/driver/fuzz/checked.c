// SPDX-License-Identifier: MIT
/* One call: with the kernel's fault injection, and its errno held to the manual. */
#include <fcntl.h>
#include <signal.h>
#include <sys/rseq.h>
#include <sys/syscall.h>

#include "fuzz.h"

#define DEBUGFS "/sys/kernel/debug/"

/* Documentation/ioctls.rst. Any call may also give EINVAL, EFAULT or ENOMEM. */
static const int documented[IOCTLS][8] = {
	[DRM_M50_BO_CREATE] = { E2BIG, EBUSY, EIO, ENODEV, EINTR },
	[DRM_M50_BO_INFO] = { ENOENT },
	[DRM_M50_BO_COPY] = { ENOENT, ESTALE, EIO, ENODEV, EINTR },
	[DRM_M50_BO_VALIDATE] = { ENOENT, ESTALE },
	[DRM_M50_STREAM_CREATE] = { ENOSPC, EBUSY, EPERM },
	[DRM_M50_STREAM_DESTROY] = { ENOENT },
	[DRM_M50_STREAM_CONTROL] = { ENOENT },
	[DRM_M50_SUBMIT] = { ENOENT, E2BIG, EBUSY, ENOSPC, EIO, ENODEV },
	[DRM_M50_WAIT] = { ENOENT, ETIME, EINTR, ENODATA },
	[DRM_M50_RESET] = { EPERM },
	[DRM_M50_EXCLUSIVE] = { EBUSY },
	[DRM_M50_LINKS] = { EINTR },
	[DRM_M50_SUBMIT_LINKED] = { ENOENT, E2BIG, EBUSY, ENOSPC, EIO, ENODEV,
				    EBADF },
	[DRM_M50_EVENTS] = { E2BIG },
	[DRM_M50_BO_NAMES] = { ENOENT, E2BIG, EEXIST },
	[DRM_M50_STREAM_HANG] = { ENOENT },
};

static bool injecting;
static __thread int fail_nth;

/*
 * The kernel writes a thread's rseq area whenever it was preempted, and kills the
 * process if that fails. After a fork the write needs a new page, so an injected
 * failure can hit it. Threads and children of this one register no area either.
 */
static void leave_rseq(void)
{
	CHECK_SYS(syscall(SYS_rseq,
			  (char *)__builtin_thread_pointer() + __rseq_offset,
			  sizeof(struct rseq), RSEQ_FLAG_UNREGISTER, RSEQ_SIG));
}

void failures_enable(bool enable)
{
	const char *spare = enable ? "N" : "Y";

	injecting = enable;
	if (enable)
		leave_rseq();
	CHECK_OK(file_write("/proc/sys/kernel/print-fatal-signals", "%d",
			    enable));
	CHECK_OK(file_write(DEBUGFS "failslab/ignore-gfp-wait", "%s", spare));
	CHECK_OK(file_write(DEBUGFS "fail_page_alloc/ignore-gfp-wait", "%s",
			    spare));
	CHECK_OK(file_write(DEBUGFS "fail_page_alloc/ignore-gfp-highmem", "%s",
			    spare));
	CHECK_OK(
		file_write(DEBUGFS "fail_page_alloc/min-order", "%d", !enable));
	CHECK_OK(file_write(DEBUGFS "failslab/verbose", "0"));
	CHECK_OK(file_write(DEBUGFS "fail_page_alloc/verbose", "0"));
	CHECK_OK(file_write(DEBUGFS "fail_usercopy/verbose", "0"));
}

/* The inherited descriptor is that of the parent's thread. */
void failures_after_fork(void)
{
	fail_nth = 0;
}

static int ioctl_with_failure(int fd, unsigned long request, void *args)
{
	sigset_t all, before;
	char text[16];
	int ret;

	/* A failure to write a signal's frame would kill the process. */
	sigfillset(&all);
	CHECK_OK(pthread_sigmask(SIG_BLOCK, &all, &before));
	if (!fail_nth)
		fail_nth =
			CHECK_SYS(open("/proc/thread-self/fail-nth", O_RDWR));
	snprintf(text, sizeof(text), "%d", 1 + (int)below(one_in(2) ? 6 : 30));
	CHECK_SYS(pwrite(fail_nth, text, strlen(text), 0));
	ret = try_ioctl(fd, request, args);

	/* A failure that is still due may hit these, once. */
	if (pread(fail_nth, text, sizeof(text), 0) > 0 && *text == '0')
		totals->injected++;
	if (pwrite(fail_nth, "0", 1, 0) < 0)
		CHECK_SYS(pwrite(fail_nth, "0", 1, 0));
	CHECK_OK(pthread_sigmask(SIG_SETMASK, &before, NULL));
	return ret;
}

int unlucky_ioctl(int fd, unsigned long request, void *args)
{
	return injecting && one_in(6) ? ioctl_with_failure(fd, request, args) :
					try_ioctl(fd, request, args);
}

/* Only that chip can fail its self-test, or have DMA that keeps failing. */
static bool on_faulty_chip(unsigned int nr, int ret)
{
	if (nr == DRM_M50_BO_CREATE || nr == DRM_M50_BO_COPY)
		return ret == -ETIMEDOUT;
	return nr == DRM_M50_RESET && ret == -EIO;
}

int checked_ioctl(int fd, unsigned long request, void *args)
{
	unsigned int nr = _IOC_NR(request) - DRM_COMMAND_BASE;
	int ret = unlucky_ioctl(fd, request, args);

	if (!ioctl_bit(request))
		return ret;
	totals->calls[nr]++;
	totals->successes[nr] += !ret;
	if (!ret || ret == -EINVAL || ret == -EFAULT || ret == -ENOMEM)
		return ret;
	if ((fd == file.fd ? file.chip : !file.chip) == FAULTY_CHIP &&
	    on_faulty_chip(nr, ret))
		return ret;
	for (const int *error = documented[nr]; *error; error++)
		if (ret == -*error)
			return ret;
	FAIL("ioctl %#lx gave %d, %s", request, ret, strerror(-ret));
}
