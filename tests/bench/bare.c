// SPDX-License-Identifier: MIT
/*
 * The least that any host must do: no system call, interrupt, watchdog or lock.
 * It takes the chip as the driver's probe left it, with core 0 idle.
 */
#include <fcntl.h>
#include <linux/pci_regs.h>
#include <sys/mman.h>

#include "bench.h"

#define TILES 4
#define DEPTH 1024
#define CHANNELS 8
#define PIECE MIB

#define QUEUE(tile) (0x41144000 + 0x20 * (tile))
#define QUEUE_PUSH 0x08
#define QUEUE_PTR 0x0c
#define RING(tile) (0x2007d00000 + 0x4000ULL * (tile))
#define FREE_DDR 0x2009000000ULL
#define IPU_VIEW(address) ((address)-0x1000000000)

#define IATU(bar) (0x3100 + 0x200 * (bar))
#define DMA_TO_CHIP(channel) (0x2100 + 0x200 * (channel))

static struct bar {
	volatile uint8_t *base;
	uint64_t size;
} bars[5];

static volatile uint32_t *control(unsigned int offset)
{
	return (volatile uint32_t *)(bars[4].base + offset);
}

static volatile void *through(int bar, uint64_t address)
{
	return bars[bar].base + address % bars[bar].size;
}

static volatile uint32_t *queue(int tile, unsigned int reg)
{
	return through(0, QUEUE(tile) + reg);
}

static void open_window(int bar, uint64_t address)
{
	uint64_t target = address - address % bars[bar].size;

	*control(IATU(bar) + 0x04) = bar << 8;
	*control(IATU(bar) + 0x14) = target;
	*control(IATU(bar) + 0x18) = target >> 32;
	*control(IATU(bar)) = 0;
	*control(IATU(bar) + 0x04) = 3U << 30 | bar << 8;
	CHECK(*control(IATU(bar) + 0x04) >> 31);
}

static int open_file(int chip, const char *name)
{
	char path[80];

	snprintf(path, sizeof(path), "/sys/bus/pci/devices/%s/%s",
		 chip_address(chip), name);
	return CHECK_SYS(open(path, O_RDWR));
}

void bare_take(int chip)
{
	const uint16_t command = PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER;
	volatile uint64_t *kernel;

	CHECK_OK(file_write("/sys/bus/pci/drivers/m50/unbind", "%s",
			    chip_address(chip)));
	CHECK_SYS(pwrite(open_file(chip, "config"), &command, sizeof(command),
			 PCI_COMMAND));
	for (int bar = 0; bar <= 4; bar += 2) {
		int fd = open_file(chip, key("resource%d", bar));

		bars[bar].size = CHECK_SYS(lseek(fd, 0, SEEK_END));
		bars[bar].base = mmap(NULL, bars[bar].size,
				      PROT_READ | PROT_WRITE, MAP_SHARED, fd,
				      0);
		CHECK(bars[bar].base != MAP_FAILED);
	}

	/* The stand-in kernel that does nothing, and its empty parameters. */
	open_window(2, FREE_DDR);
	kernel = through(2, FREE_DDR);
	kernel[0] = 0x15330354d;
	kernel[1] = 0;
	kernel[2] = 0;

	open_window(0, QUEUE(0));
	open_window(2, RING(0));
}

static void push_job(unsigned int index)
{
	const uint64_t code = IPU_VIEW(FREE_DDR), param = code + 8;

	for (int tile = 0; tile < TILES; tile++) {
		volatile uint64_t *slot =
			through(2, RING(tile) + 16ULL * (index % DEPTH));

		slot[0] = code | 8ULL << 40 | param << 56;
		slot[1] = param >> 8 | 0x0fULL << 48;
		CHECK_EQ(*(volatile uint32_t *)slot, (uint32_t)code);
	}
	for (int tile = 0; tile < TILES; tile++)
		*queue(tile, QUEUE_PUSH) = 1;
}

/* Until no tile has more than @most jobs left of those before @index. */
static void drain(unsigned int index, unsigned int most)
{
	for (int tile = 0; tile < TILES; tile++) {
		while ((index - (*queue(tile, QUEUE_PTR) >> 16)) % DEPTH > most)
			;
	}
}

double bare_jobs(int count)
{
	unsigned int index = *queue(0, QUEUE_PTR) % DEPTH;
	int64_t start = now_ns();

	for (int i = 1; i <= count; i++) {
		push_job(index++);
		if (i >= IN_FLIGHT && i % (IN_FLIGHT / 2) == 0)
			drain(index, IN_FLIGHT / 2);
	}
	drain(index, 0);
	return (double)(now_ns() - start) / count;
}

static uint64_t physical(int pagemap, const void *data)
{
	uint64_t entry, page = getpagesize();

	CHECK_SYS(pread(pagemap, &entry, sizeof(entry),
			(uintptr_t)data / page * sizeof(entry)));
	return (entry & ((1ULL << 55) - 1)) * page;
}

static void start_piece(int channel, uint64_t from, uint64_t to)
{
	unsigned int regs = DMA_TO_CHIP(channel);

	*control(regs + 0x8c) = 7;
	*control(regs) = 1;
	*control(regs + 0x34) = 0;
	*control(regs + 0x88) = 0x50;
	*control(regs + 0x20) = from;
	*control(regs + 0x24) = from >> 32;
	*control(regs + 0x28) = to;
	*control(regs + 0x2c) = to >> 32;
	*control(regs + 0x1c) = PIECE;
	*control(regs + 0x04) = 1;
}

double bare_copy(const void *data, size_t size)
{
	int pagemap = CHECK_SYS(open("/proc/self/pagemap", O_RDONLY));
	size_t pieces = size / PIECE;
	uint64_t from[pieces];
	int64_t start;

	for (size_t i = 0; i < pieces; i++)
		from[i] = physical(pagemap, (const char *)data + i * PIECE);
	close(pagemap);

	start = now_ns();
	for (size_t i = 0; i < pieces + CHANNELS; i++) {
		int channel = i % CHANNELS;

		/* A tight loop would keep the emulator from its copying. */
		while (i >= CHANNELS && !*control(DMA_TO_CHIP(channel) + 0x84))
			usleep(50);
		if (i < pieces)
			start_piece(channel, from[i],
				    FREE_DDR + (i + 1) * PIECE);
	}
	return now_ns() - start;
}
