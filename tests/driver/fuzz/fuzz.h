/* SPDX-License-Identifier: MIT */
/*
 * The ioctl fuzzer. Threads that share one open file make good calls and then
 * damage some of them. They share their handles without a lock, so that calls
 * race with the closing of what they name.
 */
#ifndef M50_FUZZ_H
#define M50_FUZZ_H

#include <stdatomic.h>

#include "xh2a.h"

#define CHIPS 2
#define FAULTY_CHIP 1
#define IOCTLS (DRM_M50_STREAM_HANG + 1)
#define XH2A_REQUESTS 31
#define SLOTS 3
#define MAX_SIZE (2 * MIB)

/* In memory that all the processes share. */
struct totals {
	atomic_bool stop;
	/* Choices carried out on each chip. Resets are paced by it. */
	atomic_long steps[CHIPS];
	atomic_long calls[IOCTLS];
	atomic_long successes[IOCTLS];
	atomic_long xh2a_calls[XH2A_REQUESTS];
	atomic_long xh2a_successes[XH2A_REQUESTS];
	atomic_long xh2a_mappings;
	atomic_long injected;
	atomic_long faults;
	atomic_long files;
	atomic_long results;
	atomic_long events;
	atomic_long imports;
	atomic_long syncs;
	/* Children of fork() that began their calls, and that got through them. */
	atomic_long forks;
	atomic_long forks_done;
};

extern struct totals *totals;

/* mutate.c */
extern __thread uint64_t random_state;
uint64_t below(uint64_t limit);
bool one_in(uint64_t n);
/* Changes one to three fields to values that tend to find faults. */
void mutate(void *data, size_t size);

/* checked.c */
void failures_enable(bool enable);
void failures_after_fork(void);
/* Makes a call, now and then with one of its allocations or user copies failing. */
int unlucky_ioctl(int fd, unsigned long request, void *args);
/* The same. An errno that the manual does not give for that ioctl fails the test. */
int checked_ioctl(int fd, unsigned long request, void *args);

/* calls.c */

/* The open file that this process fuzzes, and the handles that its threads share. */
extern struct fuzzed_file {
	int fd;
	int chip;
	bool records;
	/* Whether the process has the nodes of the vendor's interface open too. */
	bool vendor;
	atomic_uint text_bo, device_bos[SLOTS], host_bos[SLOTS];
	atomic_uint streams[SLOTS], syncobjs[SLOTS];
	atomic_ulong seqnos[SLOTS];
	/* Descriptors that stay open: of /dev/null, until a dma-buf takes its place. */
	int dma_bufs[SLOTS];
	/* MAX_SIZE bytes that the driver may write, and then as many that it may not. */
	uint8_t *arena;
} file;

/* Each entry is a kernel's code, and its parameter block 8 bytes on. */
extern const struct kernel_text {
	char magic[4];
	uint16_t version, opcode;
	uint64_t zero, count, microseconds;
} kernels[3];

#define ANY(slots) (slots)[below(SLOTS)]

/* Makes a call on the file, and may damage it first. */
int call(unsigned long request, void *args);
#define CALL(NAME, name, ...) \
	call(DRM_IOCTL_M50_##NAME, &(struct drm_m50_##name){ __VA_ARGS__ })
/* Moves what could be an address of the fuzzer's own into the arena. */
void confine(__u64 *address);
uint64_t some_size(void);
void submit(void);
/*
 * Opens a chip, makes random calls on it and waits for their jobs. A file that is
 * @alone begins by holding the chip against the vendor's nodes.
 */
void fuzz_one_file(int chip, bool alone);

/* events.c */
void take_events(void);
void record_briefly(void);

/* sharing.c */
bool have_udmabuf(void);
void export_and_import(void);
void import_foreign(void);
void access_shared(void);

/* xh2a_checked.c */

/* The open nodes, by their slots. */
extern int xh2a_fds[XH2A_SLOTS];
/* Makes a call on a node, as call() does. */
int xh2a_call(enum node node, unsigned long request, void *args);
bool xh2a_has_succeeded(enum node node, unsigned long request);
bool xh2a_reached_everything(void);
void xh2a_report(void);

/* xh2a_calls.c */

/* Where the kernels' code is, as a chip address. */
extern atomic_ulong xh2a_text;
void xh2a_open_nodes(void);
void xh2a_step(void);

#endif
