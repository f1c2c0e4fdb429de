// SPDX-License-Identifier: MIT
/* Dma-bufs: the driver's own, and those that udmabuf exports. */
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/magic.h>
#include <linux/udmabuf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/statfs.h>

#include "fuzz.h"

#define PAGE ((size_t)getpagesize())

static void sync_for_cpu(int dma_buf, uint64_t flags)
{
	struct dma_buf_sync sync = { flags };
	int ret;

	if (one_in(10))
		mutate(&sync, sizeof(sync));
	ret = checked_ioctl(dma_buf, DMA_BUF_IOCTL_SYNC, &sync);
	if (ret && ret != -EINVAL && ret != -EINTR && ret != -EFAULT &&
	    ret != -ENOMEM)
		FAIL("DMA_BUF_IOCTL_SYNC gave %s", strerror(-ret));
	totals->syncs += !ret;
}

/* Either end of the access may be left out, as by a program that crashes. */
static void access_by_cpu(int dma_buf)
{
	uint64_t way = 1 + below(DMA_BUF_SYNC_RW);
	volatile uint8_t *data = mmap(NULL, PAGE, PROT_READ | PROT_WRITE,
				      MAP_SHARED, dma_buf, 0);

	if (!one_in(8))
		sync_for_cpu(dma_buf, DMA_BUF_SYNC_START | way);
	if (data != MAP_FAILED) {
		data[below(PAGE)]++;
		CHECK_SYS(munmap((void *)data, PAGE));
	}
	if (!one_in(8))
		sync_for_cpu(dma_buf, DMA_BUF_SYNC_END | way);
}

/* Keeps the dma-buf open, so that other threads sync it while jobs use it. */
static bool import(int dma_buf)
{
	struct drm_prime_handle prime = { .fd = dma_buf };
	int ret = checked_ioctl(file.fd, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime);

	if (!ret)
		ANY(file.host_bos) = prime.handle;
	access_by_cpu(dma_buf);
	CHECK_SYS(dup2(dma_buf, ANY(file.dma_bufs)));
	CHECK_SYS(close(dma_buf));
	return !ret;
}

void export_and_import(void)
{
	struct drm_prime_handle prime = {
		.handle = one_in(4) ? ANY(file.device_bos) : ANY(file.host_bos),
		.flags = DRM_RDWR,
	};

	if (checked_ioctl(file.fd, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime))
		return;
	if (one_in(2))
		call(DRM_IOCTL_GEM_CLOSE,
		     &(struct drm_gem_close){ prime.handle, 0 });
	import(prime.fd);
}

bool have_udmabuf(void)
{
	return !access("/dev/udmabuf", F_OK);
}

void import_foreign(void)
{
	struct udmabuf_create create = {
		.size = (some_size() + PAGE - 1) / PAGE * PAGE,
	};
	struct dma_buf_sync both_ways = { DMA_BUF_SYNC_RW };
	int udmabuf, dma_buf;

	if (!have_udmabuf())
		return;
	udmabuf = CHECK_SYS(open("/dev/udmabuf", O_RDWR));
	create.memfd = CHECK_SYS(memfd_create("fuzz", MFD_ALLOW_SEALING));
	CHECK_SYS(TEMP_FAILURE_RETRY(ftruncate(create.memfd, create.size)));
	CHECK_SYS(fcntl(create.memfd, F_ADD_SEALS, F_SEAL_SHRINK));
	dma_buf = CHECK_SYS(
		TEMP_FAILURE_RETRY(ioctl(udmabuf, UDMABUF_CREATE, &create)));
	CHECK_SYS(close(create.memfd));
	CHECK_SYS(close(udmabuf));
	/*
	 * udmabuf maps its pages for the direction of the first sync, and the DMA
	 * checks then blame it for any other. So the first goes both ways.
	 */
	if (TEMP_FAILURE_RETRY(
		    ioctl(dma_buf, DMA_BUF_IOCTL_SYNC, &both_ways))) {
		/* That mapping of its own can be too long for a forced swiotlb. */
		CHECK_EQ(errno, EIO);
		CHECK(strstr(file_read("/proc/cmdline"), "swiotlb=force"));
		CHECK_SYS(close(dma_buf));
		return;
	}
	totals->imports += import(dma_buf);
}

void access_shared(void)
{
	int dma_buf = CHECK_SYS(dup(ANY(file.dma_bufs)));
	struct statfs fs;

	CHECK_SYS(fstatfs(dma_buf, &fs));
	if (fs.f_type == DMA_BUF_MAGIC)
		access_by_cpu(dma_buf);
	CHECK_SYS(close(dma_buf));
}
