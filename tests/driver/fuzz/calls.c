// SPDX-License-Identifier: MIT
/*
 * The calls. No kernel here writes memory: the IPU has no MMU, so one with a
 * damaged address could hit the rings or the bystander, which no driver can stop.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/time.h>

#include "fuzz.h"

#define THREADS 3
#define CALLS 150
#define SLOTS 3
#define MOST 4
#define MAX_SIZE (2 * MIB)
#define SMALLEST 256
#define ARGS_ROOM 256

/* Each entry is a kernel's code, and its parameter block 8 bytes on. */
static const struct {
	char magic[4];
	uint16_t version, opcode;
	uint64_t zero, count, microseconds;
} text[] = {
	{ "M50S", 1, OP_NOP, 0, 0, 0 },
	{ "M50S", 1, OP_DELAY, 0, 1, 3000 },
	{ "M50S", 1, OP_HANG, 0, 0, 0 },
};

static int fd, own_chip;
static atomic_uint text_bo, device_bos[SLOTS], host_bos[SLOTS];
static atomic_uint streams[SLOTS], syncobjs[SLOTS];
static atomic_ulong seqnos[SLOTS];
/* The other chip's part of a linked submission, if this file has a partner. */
static struct drm_m50_linked_job partner;
/* MAX_SIZE bytes that a copy may use, and then as many that it may not. */
static uint8_t *arena;

#define ANY(slots) (slots)[below(SLOTS)]

static void shorten(__s64 *deadline_ns)
{
	*deadline_ns = MIN(*deadline_ns, now_ns() + 20 * MS);
}

/* Keeps a valid call from taking long, or from writing over the fuzzer itself. */
static void tame(unsigned long request, void *args)
{
	struct drm_m50_bo_create *create = args;
	struct drm_m50_bo_copy *copy = args;
	struct drm_m50_submit *submit = args;
	struct drm_m50_wait *wait = args;

	if (request == DRM_IOCTL_M50_BO_CREATE && create->size > MAX_SIZE &&
	    create->size <= (create->flags ? M50_MAX_HOST_SIZE : 1ULL << 37))
		create->size %= MAX_SIZE;
	if (request == DRM_IOCTL_M50_BO_COPY && copy->flags &&
	    copy->data >> 32 && copy->data < 1ULL << 57 &&
	    copy->data - (uintptr_t)arena >= MAX_SIZE)
		copy->data = (uintptr_t)arena + copy->data % MAX_SIZE;
	if (request == DRM_IOCTL_M50_SUBMIT)
		shorten(&submit->deadline_ns);
	if (request == DRM_IOCTL_M50_WAIT)
		shorten(&wait->deadline_ns);
}

static int call(unsigned long request, void *args)
{
	size_t ours = _IOC_SIZE(request), size = ours;
	uint64_t block[ARGS_ROOM / sizeof(uint64_t)] = { 0 };
	int ret;

	memcpy(block, args, ours);
	if (one_in(4))
		mutate(block, ours);
	if (one_in(20)) {
		size = below(ARGS_ROOM);
		memset((uint8_t *)block + size, 0, ARGS_ROOM - size);
	}
	tame(request, block);
	ret = checked_ioctl(fd,
			    _IOC(_IOC_DIR(request), _IOC_TYPE(request),
				 _IOC_NR(request), size),
			    block);
	memcpy(args, block, ours);
	return ret;
}

#define CALL(NAME, name, ...) \
	call(DRM_IOCTL_M50_##NAME, &(struct drm_m50_##name){ __VA_ARGS__ })

static uint64_t some_size(void)
{
	return SMALLEST + below(one_in(16) ? MAX_SIZE - SMALLEST : 20000);
}

static uint32_t create(atomic_uint *slot, uint64_t size, uint32_t flags)
{
	struct drm_m50_bo_create args = { .size = size, .flags = flags };

	if (call(DRM_IOCTL_M50_BO_CREATE, &args))
		return 0;
	call(DRM_IOCTL_GEM_CLOSE,
	     &(struct drm_gem_close){ atomic_exchange(slot, args.handle), 0 });
	return args.handle;
}

static void load_text(void)
{
	CALL(BO_COPY, bo_copy, .handle = create(&text_bo, sizeof(text), 0),
	     .size = sizeof(text), .data = (uintptr_t)text);
}

static void new_buffer(void)
{
	if (one_in(2))
		create(&ANY(device_bos), some_size(), 0);
	else
		create(&ANY(host_bos), some_size(), M50_BO_HOST);
}

static void copy(void)
{
	struct drm_m50_bo_info info = { .handle = ANY(device_bos) };
	uint64_t offset = 0;

	call(DRM_IOCTL_M50_BO_INFO, &info);
	if (info.size && one_in(2))
		offset = below(info.size);
	CALL(BO_COPY, bo_copy, .handle = info.handle, .flags = below(2),
	     .offset = offset, .size = info.size - offset,
	     .data = (uintptr_t)arena + below(MAX_SIZE));
}

static void validate(void)
{
	struct drm_m50_info info = { 0 };

	call(DRM_IOCTL_M50_INFO, &info);
	CALL(BO_VALIDATE, bo_validate, .handle = ANY(device_bos),
	     .generation = info.generation);
}

static void map(void)
{
	struct drm_m50_bo_info info = { .handle = ANY(host_bos) };
	volatile uint8_t *data;

	if (call(DRM_IOCTL_M50_BO_INFO, &info))
		return;
	data = mmap(NULL, SMALLEST, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
		    info.mmap_offset);
	if (data == MAP_FAILED)
		return;
	data[below(SMALLEST)]++;
	/* Else it stays, to outlive its handle. */
	if (one_in(2))
		CHECK_SYS(munmap((void *)data, SMALLEST));
}

static void export_and_import(void)
{
	struct drm_prime_handle prime = {
		.handle = one_in(4) ? ANY(device_bos) : ANY(host_bos),
		.flags = DRM_RDWR,
	};

	if (checked_ioctl(fd, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime))
		return;
	if (one_in(2))
		call(DRM_IOCTL_GEM_CLOSE,
		     &(struct drm_gem_close){ prime.handle, 0 });
	if (!checked_ioctl(fd, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime))
		ANY(host_bos) = prime.handle;
	CHECK_SYS(close(prime.fd));
}

static void new_stream_in(int slot)
{
	struct drm_m50_stream_create args = {
		.timeout_us = 1,
		.flags = one_in(3) ? below(4) : 0,
	};

	if (!call(DRM_IOCTL_M50_STREAM_CREATE, &args))
		CALL(STREAM_DESTROY, stream_destroy,
		     .stream = atomic_exchange(&streams[slot], args.stream));
}

static void new_stream(void)
{
	new_stream_in(below(SLOTS));
}

static void control(void)
{
	CALL(STREAM_CONTROL, stream_control, .stream = ANY(streams),
	     .flags = one_in(3) ? below(4) : M50_CONTROL_ACK);
}

static void new_syncobj_in(int slot)
{
	struct drm_syncobj_create args = { .flags = !one_in(4) };

	if (!call(DRM_IOCTL_SYNCOBJ_CREATE, &args))
		call(DRM_IOCTL_SYNCOBJ_DESTROY,
		     &(struct drm_syncobj_destroy){
			     atomic_exchange(&syncobjs[slot], args.handle),
			     0 });
}

static void new_syncobj(void)
{
	new_syncobj_in(below(SLOTS));
}

static struct drm_m50_array array(void *elements, size_t stride, uint32_t count)
{
	if (one_in(12))
		mutate(elements, count * stride);
	return (struct drm_m50_array){ (uintptr_t)elements, count, stride };
}

#define ARRAY(elements, count) array(elements, sizeof((elements)[0]), count)

static void make_partner(void)
{
	static const struct drm_m50_launch nop = { .param_offset = 8,
						   .code_size = 8 };
	static struct drm_m50_buffer_ref code = { .access = READ };
	struct drm_m50_bo_create bo = { .size = sizeof(text) };
	struct drm_m50_stream_create stream = { .timeout_us = 1 };
	int other = chip_open(!own_chip);

	/* That chip may be failed or held. */
	if (checked_ioctl(other, DRM_IOCTL_M50_BO_CREATE, &bo) ||
	    checked_ioctl(other, DRM_IOCTL_M50_STREAM_CREATE, &stream) ||
	    bo_write(&(struct bo){ .fd = other, .handle = bo.handle }, 0, text,
		     sizeof(text)))
		return;
	code.handle = bo.handle;
	partner.fd = other;
	partner.submit = (struct drm_m50_submit){
		.stream = stream.stream,
		.buffers = { (uintptr_t)&code, 1, sizeof(code) },
		.launches = { (uintptr_t)&nop, 1, sizeof(nop) },
	};
}

static int submit_linked(struct drm_m50_submit *args)
{
	struct drm_m50_linked_job jobs[CHIPS];
	struct drm_m50_array both;
	int ret;

	checked_ioctl(partner.fd, DRM_IOCTL_M50_STREAM_CONTROL,
		      &(struct drm_m50_stream_control){
			      .stream = partner.submit.stream,
			      .flags = M50_CONTROL_ACK });
	jobs[own_chip] = (struct drm_m50_linked_job){ fd, 0, *args };
	jobs[!own_chip] = partner;
	both = ARRAY(jobs, CHIPS);
	for (int i = 0; i < CHIPS; i++)
		shorten(&jobs[i].submit.deadline_ns);
	ret = CALL(SUBMIT_LINKED, submit_linked, .jobs = both);
	args->seqno = jobs[own_chip].submit.seqno;
	return ret;
}

static void submit(void)
{
	enum { TEXT, DEVICE, HOST };
	struct drm_m50_buffer_ref buffers[] = {
		[TEXT] = { text_bo, READ },
		[DEVICE] = { ANY(device_bos), WRITE | (one_in(2) ? READ : 0) |
						      (one_in(4) ? WHOLE : 0) },
		[HOST] = { ANY(host_bos), READ | WRITE },
	};
	struct drm_m50_launch launches[MOST];
	struct drm_m50_copy in[MOST], out[MOST];
	struct drm_m50_sync waits[MOST], signals[MOST];
	struct drm_m50_submit args;
	int slot = below(SLOTS);

	for (int i = 0; i < MOST; i++) {
		size_t at = sizeof(text[0]) * (one_in(100) ? 2 : one_in(3));

		launches[i] = (struct drm_m50_launch){
			TEXT, TEXT, at, at + 8, 8, one_in(100) ? 2 : below(2)
		};
		in[i] = (struct drm_m50_copy){ HOST, DEVICE, below(128),
					       below(128), 1 + below(128) };
		out[i] = in[i];
		waits[i] = (struct drm_m50_sync){ ANY(syncobjs), 0, one_in(8) };
		signals[i] =
			(struct drm_m50_sync){ ANY(syncobjs), 0, below(3) };
	}
	args = (struct drm_m50_submit){
		.stream = streams[slot],
		.flags = one_in(3) ? M50_SUBMIT_WAIT | 2 * below(2) : 0,
		.buffers = ARRAY(buffers, ARRAY_SIZE(buffers)),
		.copies_in = ARRAY(in, one_in(2) ? below(MOST) : 0),
		.launches = ARRAY(launches, below(MOST + 1)),
		.copies_out = ARRAY(out, one_in(2) ? below(MOST) : 0),
		.waits = ARRAY(waits, one_in(3) ? below(MOST) : 0),
		.signals = ARRAY(signals, one_in(2) ? below(MOST) : 0),
		.core_mask = below(4),
		.deadline_ns = M50_NO_DEADLINE,
	};
	if (one_in(5)) {
		args.spm_buffer = HOST;
		args.spm_size = SMALLEST;
	}
	if (!(partner.fd && one_in(3) ? submit_linked(&args) :
					call(DRM_IOCTL_M50_SUBMIT, &args)))
		seqnos[slot] = args.seqno;
}

static void wait_for_job(void)
{
	int slot = below(SLOTS);

	CALL(WAIT, wait, .stream = streams[slot], .flags = below(2),
	     .seqno = seqnos[slot], .deadline_ns = one_in(4) ? 0 : INT64_MAX);
}

static void links(void)
{
	CALL(LINKS, links, .flags = below(2));
}

static void hold(void)
{
	CALL(EXCLUSIVE, exclusive, .enable = below(2));
}

static void reset(void)
{
	CALL(RESET, reset, .flags = one_in(8));
}

static void signal_soon(void)
{
	const struct itimerval once = { .it_value.tv_usec = 1 + below(10000) };

	CHECK_SYS(setitimer(ITIMER_REAL, &once, NULL));
}

static void *make_calls(void *seed)
{
	static const struct {
		int weight;
		void (*run)(void);
	} choices[] = {
		{ 39, submit },	  { 1, links },	      { 12, wait_for_job },
		{ 12, control },  { 8, copy },	      { 7, new_buffer },
		{ 5, load_text }, { 4, new_stream },  { 3, validate },
		{ 3, map },	  { 2, new_syncobj }, { 2, export_and_import },
		{ 1, hold },	  { 1, reset },
	};
	sigset_t alarm;

	random_state = *(uint64_t *)seed;
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	CHECK_OK(pthread_sigmask(SIG_UNBLOCK, &alarm, NULL));
	for (int i = 0; i < CALLS && !totals->stop; i++) {
		int percent = below(100), choice = 0;

		while (percent >= choices[choice].weight)
			percent -= choices[choice++].weight;
		if (one_in(8))
			signal_soon();
		choices[choice].run();
		totals->steps[own_chip]++;
	}
	return NULL;
}

/* Every job must end, whatever was done to its stream, buffers and syncobjs. */
static void wait_for_all(void)
{
	for (int slot = 0; slot < SLOTS; slot++) {
		struct drm_m50_stream_control state = { .stream =
								streams[slot] };
		struct stream stream = { fd, state.stream };

		if (!try_ioctl(fd, DRM_IOCTL_M50_STREAM_CONTROL, &state))
			WAIT_UNTIL(stream_ended(stream, state.submitted));
	}
}

static void on_alarm(int number)
{
	(void)number;
}

/* Only the calling threads take the signal, and their calls are not restarted. */
static void catch_signals(void)
{
	struct sigaction action = { .sa_handler = on_alarm };

	sigaddset(&action.sa_mask, SIGALRM);
	CHECK_OK(pthread_sigmask(SIG_BLOCK, &action.sa_mask, NULL));
	CHECK_SYS(sigaction(SIGALRM, &action, NULL));
}

void fuzz_one_file(int chip)
{
	pthread_t threads[THREADS];
	uint64_t seeds[THREADS];

	/* A damaged file descriptor must not name the bystander's file. */
	closefrom(STDERR_FILENO + 1);
	own_chip = chip;
	fd = chip_open(chip);
	arena = shared_alloc(2 * MAX_SIZE);
	CHECK_SYS(mprotect(arena + MAX_SIZE, MAX_SIZE, PROT_NONE));
	if (one_in(2))
		make_partner();
	load_text();
	for (int slot = 0; slot < SLOTS; slot++) {
		create(&device_bos[slot], some_size(), 0);
		create(&host_bos[slot], some_size(), M50_BO_HOST);
		new_stream_in(slot);
		new_syncobj_in(slot);
	}

	catch_signals();
	for (int i = 0; i < THREADS; i++) {
		seeds[i] = random_next(&random_state);
		CHECK_OK(pthread_create(&threads[i], NULL, make_calls,
					&seeds[i]));
	}
	for (int i = 0; i < THREADS; i++)
		CHECK_OK(pthread_join(threads[i], NULL));
	if (one_in(2))
		wait_for_all();
}
