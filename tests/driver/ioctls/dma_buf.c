// SPDX-License-Identifier: MIT
/*
 * Dma-bufs, ours and other drivers'. The machines that run this differ in how DMA
 * reaches memory: through an IOMMU, only below 4 GiB, or only by bouncing.
 */
#include <fcntl.h>
#include <glob.h>
#include <linux/dma-buf.h>
#include <linux/dma-heap.h>
#include <linux/udmabuf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "harness.h"

static int export_buffer(const struct bo *bo)
{
	struct drm_prime_handle prime = { .handle = bo->handle,
					  .flags = DRM_RDWR };
	int ret = try_ioctl(bo->fd, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime);

	return ret ?: prime.fd;
}

static struct bo import_buffer(int fd, int dma_buf, uint64_t size)
{
	struct drm_prime_handle prime = { .fd = dma_buf };
	struct bo bo = { .fd = fd, .size = size };

	CHECK_OK(try_ioctl(fd, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime));
	bo.handle = prime.handle;
	bo.map = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, dma_buf,
		      0);
	CHECK(bo.map != MAP_FAILED);
	CHECK_EQ(bo_info(&bo).flags, M50_BO_HOST);
	CHECK_EQ(bo_info(&bo).size, size);
	return bo;
}

/* The chip finds pattern 1 in the buffer, and leaves pattern 2. */
static void check_chip_reaches(const struct bo *shared)
{
	int fd = shared->fd;
	struct bo seen = bo_device(fd, shared->size);
	struct bo answer = bo_device(fd, shared->size);
	struct job *job = job_new(fd);

	bo_fill(&answer, 2);
	job_copy_in(job, &seen, shared);
	job_copy_out(job, shared, &answer);
	CHECK_OK(job_run(job, stream_create(fd, 0, 0)));
	CHECK(bo_matches(&seen, 1));
	CHECK(bo_matches(shared, 2));
}

static void share_with(int chip)
{
	struct bo bo = bo_host(chip_open(0), 320 * KIB), imported;
	int dma_buf = export_buffer(&bo);

	CHECK_GE(dma_buf, 0);
	bo_fill(&bo, 1);
	imported = import_buffer(chip_open(chip), dma_buf, bo.size);
	CHECK_EQ(bo_info(&imported).mmap_offset,
		 chip ? 0 : bo_info(&bo).mmap_offset);
	check_chip_reaches(&imported);
	CHECK(bo_matches(&bo, 2));

	/* It outlives its maker. */
	bo_fill(&bo, 1);
	bo_free(&bo);
	CHECK_SYS(close(bo.fd));
	CHECK_SYS(close(dma_buf));
	check_chip_reaches(&imported);
}

TEST(dma_buf_to_another_file)
{
	share_with(0);
}

TEST(dma_buf_to_another_chip)
{
	need_chips(2);
	share_with(1);
}

union fd_message {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

/* Sends @fd or, if that is -1, receives one. Returns it. */
static int pass_fd(int socket, int fd)
{
	union fd_message control = { .header = {
					     .cmsg_len = CMSG_LEN(sizeof(fd)),
					     .cmsg_level = SOL_SOCKET,
					     .cmsg_type = SCM_RIGHTS,
				     } };
	struct msghdr message = { .msg_control = &control,
				  .msg_controllen = sizeof(control) };

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	CHECK_SYS(fd < 0 ? recvmsg(socket, &message, 0) :
			   sendmsg(socket, &message, 0));
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	return fd;
}

static void receive_buffer(void *socket)
{
	struct bo bo;

	become_user(5000);
	bo = import_buffer(chip_open(0), pass_fd(*(int *)socket, -1),
			   320 * KIB);
	check_chip_reaches(&bo);
}

/* The maker finds in its own mapping what the receiver's job wrote. */
TEST(dma_buf_to_another_process)
{
	int sockets[2];
	struct bo bo;
	pid_t child;

	CHECK_SYS(socketpair(AF_UNIX, SOCK_DGRAM, 0, sockets));
	child = child_start(receive_buffer, &sockets[1]);
	bo = bo_host(chip_open(0), 320 * KIB);
	bo_fill(&bo, 1);
	pass_fd(sockets[0], export_buffer(&bo));
	CHECK_OK(child_wait(child));
	CHECK(bo_matches(&bo, 2));
}

/* Returns a dma-buf of ordinary pages, and their own mapping in @pages. */
static int udmabuf_create(uint64_t size, uint8_t **pages)
{
	int udmabuf = open("/dev/udmabuf", O_RDWR);
	struct udmabuf_create create = { .size = size };

	if (udmabuf < 0 && errno == ENOENT)
		skip("this kernel has no udmabuf");
	CHECK_SYS(udmabuf);
	create.memfd = CHECK_SYS(memfd_create("data", MFD_ALLOW_SEALING));
	CHECK_SYS(ftruncate(create.memfd, size));
	CHECK_SYS(fcntl(create.memfd, F_ADD_SEALS, F_SEAL_SHRINK));
	*pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
		      create.memfd, 0);
	CHECK(*pages != MAP_FAILED);
	return CHECK_SYS(ioctl(udmabuf, UDMABUF_CREATE, &create));
}

static struct bo import_pages(uint64_t size)
{
	uint8_t *pages;

	return import_buffer(chip_open(0), udmabuf_create(size, &pages), size);
}

TEST(dma_buf_from_another_driver)
{
	uint8_t *pages;
	int dma_buf = udmabuf_create(320 * KIB, &pages);
	struct bo bo = import_buffer(chip_open(0), dma_buf, 320 * KIB);

	pattern_fill(pages, bo.size, 1);
	check_chip_reaches(&bo);
	CHECK(pattern_matches(pages, bo.size, 2));
}

/* The swiotlb has 32768 slots of 2 KiB, which the machine's own devices use too. */
TEST(bounced_imports_leave_the_swiotlb_free)
{
	int64_t before = swiotlb_used();
	struct bo bo = import_pages(2 * MIB);

	for (int i = 0; i < 2; i++)
		import_pages(16 * MIB);
	CHECK_LE(swiotlb_used(), before + 4096);
	bo_fill(&bo, 1);
	check_chip_reaches(&bo);
}

TEST(copy_into_an_import_spares_its_neighbours)
{
	const uint64_t offset = 4097, size = 600 * KIB + 3;
	struct bo bo = import_pages(MIB), from = bo_device(bo.fd, size);
	struct job *job = job_new(bo.fd);

	bo_fill(&from, 5);
	memset(bo.map, 0x11, bo.size);
	job_copy_out(job, &bo, &from)->host_offset = offset;
	CHECK_OK(job_run(job, stream_create(bo.fd, 0, 0)));
	CHECK(all_bytes(bo.map, offset, 0x11));
	CHECK(pattern_matches(bo.map + offset, size, 5));
	CHECK(all_bytes(bo.map + offset + size, bo.size - offset - size, 0x11));
}

TEST(aborted_transfer_of_an_import_is_repeated)
{
	struct bo bo = import_pages(MIB), device = bo_device(bo.fd, MIB);
	struct job *in = job_new(bo.fd), *out = job_new(bo.fd);
	struct stream stream = stream_create(bo.fd, 0, 0);
	int64_t faults = sysfs_number(0, "stats/dma_faults");

	job_copy_in(in, &device, &bo);
	job_copy_out(out, &bo, &device);
	bo_fill(&bo, 1);
	fault(0, "dma-abort");
	CHECK_OK(job_run(in, stream));
	bo_fill(&bo, 2);
	fault(0, "dma-abort");
	CHECK_OK(job_run(out, stream));
	CHECK(bo_matches(&bo, 1));
	CHECK_EQ(sysfs_number(0, "stats/dma_faults"), faults + 2);
}

static void cpu_access(int dma_buf, uint64_t flags)
{
	CHECK_SYS(ioctl(dma_buf, DMA_BUF_IOCTL_SYNC,
			&(struct dma_buf_sync){ flags | DMA_BUF_SYNC_RW }));
}

/* The heap syncs every attachment, so a bounced one would bring old data back. */
TEST(stock_heap_buffer_with_several_importers)
{
	struct dma_heap_allocation_data heap = { .len = MIB,
						 .fd_flags = O_RDWR };
	int fd = open("/dev/dma_heap/system", O_RDWR);
	struct bo importers[3];

	if (fd < 0 && errno == ENOENT)
		skip("this kernel has no system heap");
	CHECK_SYS(ioctl(fd, DMA_HEAP_IOCTL_ALLOC, &heap));
	for (int i = 0; i < 3; i++)
		importers[i] = import_buffer(chip_open(i / 2), heap.fd, MIB);

	cpu_access(heap.fd, DMA_BUF_SYNC_START);
	for (int i = 0; i < 3; i++) {
		bo_fill(&importers[i], 1);
		cpu_access(heap.fd, DMA_BUF_SYNC_END);
		check_chip_reaches(&importers[i]);
		cpu_access(heap.fd, DMA_BUF_SYNC_START);
		CHECK(bo_matches(&importers[i], 2));
	}
}

TEST(cpu_access_keeps_what_another_chip_wrote)
{
	struct bo bo = bo_host(chip_open(0), 320 * KIB), imported;
	int dma_buf = export_buffer(&bo);

	need_chips(2);
	import_buffer(chip_open(1), dma_buf, bo.size);
	imported = import_buffer(chip_open(1), dma_buf, bo.size);
	for (int i = 0; i < 2; i++) {
		bo_fill(&bo, 1);
		cpu_access(dma_buf, DMA_BUF_SYNC_END);
		check_chip_reaches(i ? &bo : &imported);
		cpu_access(dma_buf, DMA_BUF_SYNC_START);
		CHECK(bo_matches(&bo, 2));
	}
}

/*
 * With swiotlb=force, vgem stands for a device that has a view of the buffer of its
 * own. The end of a CPU access updates that view, and the next one begins with it.
 */
TEST(forced_cpu_access_syncs_another_devices_view)
{
	struct bo bo = bo_host(chip_open(0), 256 * KIB);
	struct drm_prime_handle prime = { .fd = export_buffer(&bo) };
	int64_t before = swiotlb_used();
	glob_t nodes;

	CHECK_OK(system("modprobe vgem"));
	CHECK_OK(glob("/dev/dri/card*", 0, NULL, &nodes));
	bo_fill(&bo, 1);
	CHECK_OK(try_ioctl(CHECK_SYS(open(nodes.gl_pathv[0], O_RDWR)),
			   DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime));
	globfree(&nodes);
	if (swiotlb_used() < before + 64)
		skip("this kernel's vgem does not map what it imports");

	bo_fill(&bo, 2);
	cpu_access(prime.fd, DMA_BUF_SYNC_END);
	bo_fill(&bo, 3);
	cpu_access(prime.fd, DMA_BUF_SYNC_START);
	CHECK(bo_matches(&bo, 2));
}

TEST(device_buffer_cannot_be_exported)
{
	struct bo bo = bo_device(chip_open(0), 4096);

	CHECK_EQ(export_buffer(&bo), -EOPNOTSUPP);
}
