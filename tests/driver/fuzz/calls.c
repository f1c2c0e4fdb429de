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
#define CALLS_IN_CHILD 10
#define MOST 4
#define SMALLEST 256
#define ARGS_ROOM 320

const struct kernel_text kernels[] = {
	{ "M50S", 1, OP_NOP, 0, 0, 0 },
	{ "M50S", 1, OP_DELAY, 0, 1, 3000 },
	{ "M50S", 1, OP_HANG, 0, 0, 0 },
};

struct fuzzed_file file;
/* The other chip's part of a linked submission, if this file has a partner. */
static struct drm_m50_linked_job partner;
static bool forked;

static void shorten(__s64 *deadline_ns)
{
	*deadline_ns = MIN(*deadline_ns, now_ns() + 20 * MS);
}

void confine(__u64 *address)
{
	if (*address >> 32 && *address < 1ULL << 57 &&
	    *address - (uintptr_t)file.arena >= MAX_SIZE)
		*address = (uintptr_t)file.arena + *address % MAX_SIZE;
}

/* Keeps a valid call from taking long, or from writing over the fuzzer itself. */
static void tame(unsigned long request, void *args)
{
	struct drm_m50_bo_create *create = args;
	struct drm_m50_bo_copy *copy = args;
	struct drm_m50_events *events = args;
	struct drm_m50_submit *submit = args;
	struct drm_m50_wait *wait = args;

	if (request == DRM_IOCTL_M50_BO_CREATE && create->size > MAX_SIZE &&
	    create->size <= (create->flags == M50_BO_HOST ? M50_MAX_HOST_SIZE :
							    1ULL << 37))
		create->size %= MAX_SIZE;
	if (request == DRM_IOCTL_M50_BO_COPY && copy->flags)
		confine(&copy->data);
	if (request == DRM_IOCTL_M50_EVENTS)
		confine(&events->events.ptr);
	if (request == DRM_IOCTL_M50_SUBMIT)
		shorten(&submit->deadline_ns);
	if (request == DRM_IOCTL_M50_WAIT)
		shorten(&wait->deadline_ns);
}

int call(unsigned long request, void *args)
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
	ret = checked_ioctl(file.fd,
			    _IOC(_IOC_DIR(request), _IOC_TYPE(request),
				 _IOC_NR(request), size),
			    block);
	memcpy(args, block, ours);
	return ret;
}

uint64_t some_size(void)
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
	CALL(BO_COPY, bo_copy,
	     .handle = create(&file.text_bo, sizeof(kernels), 0),
	     .size = sizeof(kernels), .data = (uintptr_t)kernels);
}

static void new_buffer(void)
{
	if (one_in(2))
		create(&ANY(file.device_bos), some_size(),
		       one_in(3) ? M50_BO_PRESERVED : 0);
	else
		create(&ANY(file.host_bos), some_size(), M50_BO_HOST);
}

static void copy(void)
{
	struct drm_m50_bo_info info = { .handle = ANY(file.device_bos) };
	uint64_t offset = 0;

	call(DRM_IOCTL_M50_BO_INFO, &info);
	if (info.size && one_in(2))
		offset = below(info.size);
	CALL(BO_COPY, bo_copy, .handle = info.handle, .flags = below(2),
	     .offset = offset, .size = info.size - offset,
	     .data = (uintptr_t)file.arena + below(MAX_SIZE));
}

static void validate(void)
{
	struct drm_m50_info info = { 0 };

	call(DRM_IOCTL_M50_INFO, &info);
	CALL(BO_VALIDATE, bo_validate, .handle = ANY(file.device_bos),
	     .generation = info.generation);
}

static void map(void)
{
	struct drm_m50_bo_info info = { .handle = ANY(file.host_bos) };
	volatile uint8_t *data;

	if (call(DRM_IOCTL_M50_BO_INFO, &info))
		return;
	data = mmap(NULL, SMALLEST, PROT_READ | PROT_WRITE, MAP_SHARED, file.fd,
		    info.mmap_offset);
	if (data == MAP_FAILED)
		return;
	data[below(SMALLEST)]++;
	/* Else it stays, to outlive its handle. */
	if (one_in(2))
		CHECK_SYS(munmap((void *)data, SMALLEST));
}

static void new_stream_in(int slot)
{
	struct drm_m50_stream_create args = {
		.timeout_us = 1,
		.flags = (one_in(3) ? below(4) : 0) |
			 (one_in(2) ? M50_STREAM_LOW_PRIORITY << below(4) : 0),
	};

	if (!call(DRM_IOCTL_M50_STREAM_CREATE, &args))
		CALL(STREAM_DESTROY, stream_destroy,
		     .stream =
			     atomic_exchange(&file.streams[slot], args.stream));
}

static void new_stream(void)
{
	new_stream_in(below(SLOTS));
}

static void control(void)
{
	CALL(STREAM_CONTROL, stream_control, .stream = ANY(file.streams),
	     .flags = one_in(3) ? below(4) : M50_CONTROL_ACK);
}

static void new_syncobj_in(int slot)
{
	struct drm_syncobj_create args = { .flags = !one_in(4) };

	if (!call(DRM_IOCTL_SYNCOBJ_CREATE, &args))
		call(DRM_IOCTL_SYNCOBJ_DESTROY,
		     &(struct drm_syncobj_destroy){
			     atomic_exchange(&file.syncobjs[slot], args.handle),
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
	struct drm_m50_bo_create bo = { .size = sizeof(kernels) };
	struct drm_m50_stream_create stream = { .timeout_us = 1 };
	int other = chip_open(!file.chip);

	/* That chip may be failed or held. */
	if (checked_ioctl(other, DRM_IOCTL_M50_BO_CREATE, &bo) ||
	    checked_ioctl(other, DRM_IOCTL_M50_STREAM_CREATE, &stream) ||
	    bo_write(&(struct bo){ .fd = other, .handle = bo.handle }, 0,
		     kernels, sizeof(kernels)))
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
	jobs[file.chip] = (struct drm_m50_linked_job){ file.fd, 0, *args };
	jobs[!file.chip] = partner;
	both = ARRAY(jobs, CHIPS);
	for (int i = 0; i < CHIPS; i++)
		shorten(&jobs[i].submit.deadline_ns);
	ret = CALL(SUBMIT_LINKED, submit_linked, .jobs = both);
	args->seqno = jobs[file.chip].submit.seqno;
	return ret;
}

void submit(void)
{
	enum { TEXT, DEVICE, HOST };
	struct drm_m50_buffer_ref buffers[] = {
		[TEXT] = { file.text_bo, READ },
		[DEVICE] = { ANY(file.device_bos),
			     WRITE | (one_in(2) ? READ : 0) |
				     (one_in(3) ? WHOLE << below(3) : 0) },
		[HOST] = { ANY(file.host_bos), READ | WRITE },
	};
	struct drm_m50_launch launches[MOST];
	struct drm_m50_copy in[MOST], out[MOST];
	struct drm_m50_sync waits[MOST], signals[MOST];
	struct drm_m50_submit args;
	int slot = below(SLOTS);

	for (int i = 0; i < MOST; i++) {
		size_t at = sizeof(kernels[0]) * (one_in(100) ? 2 : one_in(3));

		launches[i] = (struct drm_m50_launch){
			TEXT, TEXT, at, at + 8, 8, one_in(100) ? 2 : below(2)
		};
		in[i] = (struct drm_m50_copy){ HOST, DEVICE, below(128),
					       below(128), 1 + below(128) };
		out[i] = in[i];
		waits[i] = (struct drm_m50_sync){ ANY(file.syncobjs), 0,
						  one_in(8) };
		signals[i] = (struct drm_m50_sync){ ANY(file.syncobjs), 0,
						    below(3) };
	}
	args = (struct drm_m50_submit){
		.stream = file.streams[slot],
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
		file.seqnos[slot] = args.seqno;
}

static void wait_for_job(void)
{
	int slot = below(SLOTS);

	CALL(WAIT, wait, .stream = file.streams[slot], .flags = below(2),
	     .seqno = file.seqnos[slot],
	     .deadline_ns = one_in(4) ? 0 : INT64_MAX);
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

static void names(void)
{
	struct drm_m50_operator operators[ARRAY_SIZE(kernels)];

	for (size_t i = 0; i < ARRAY_SIZE(kernels); i++)
		operators[i] = (struct drm_m50_operator){ i * sizeof(*kernels),
							  "a\\'\n\xff" };
	if (one_in(4))
		mutate(operators, sizeof(operators));
	CALL(BO_NAMES, bo_names,
	     .handle = one_in(2) ? file.text_bo : ANY(file.device_bos),
	     .model = "fuzz",
	     .operators = { (uintptr_t)operators, ARRAY_SIZE(operators),
			    sizeof(*operators) });
	CALL(STREAM_HANG, stream_hang, .stream = ANY(file.streams));
}

static void signal_soon(void)
{
	const struct itimerval once = { .it_value.tv_usec = 1 + below(10000) };

	CHECK_SYS(setitimer(ITIMER_REAL, &once, NULL));
}

static void make_calls(int count);

static void call_as_child(void *unused)
{
	(void)unused;
	forked = true;
	failures_after_fork();
	totals->forks++;
	make_calls(CALLS_IN_CHILD);
	totals->forks_done++;
}

/* The child shares the file and the mappings, and outlives a parent that is killed. */
static void fork_and_call(void)
{
	if (!forked)
		CHECK_OK(child_wait(child_start(call_as_child, NULL)));
}

static void make_calls(int count)
{
	/* In parts of 200. */
	static const struct {
		int weight;
		void (*run)(void);
	} choices[] = {
		{ 70, submit },	       { 2, links },
		{ 22, wait_for_job },  { 18, control },
		{ 14, copy },	       { 13, new_buffer },
		{ 10, load_text },     { 8, new_stream },
		{ 5, validate },       { 5, map },
		{ 4, new_syncobj },    { 4, export_and_import },
		{ 3, import_foreign }, { 6, access_shared },
		{ 6, take_events },    { 1, record_briefly },
		{ 1, fork_and_call },  { 2, hold },
		{ 2, reset },	       { 4, names },
	};

	for (int i = 0; i < count && !totals->stop; i++) {
		int part = below(200), choice = 0;

		while (part >= choices[choice].weight)
			part -= choices[choice++].weight;
		if (one_in(8))
			signal_soon();
		if (file.vendor && !one_in(3))
			xh2a_step();
		else
			choices[choice].run();
		totals->steps[file.chip]++;
	}
}

static void *calling_thread(void *seed)
{
	sigset_t alarm;

	random_state = *(uint64_t *)seed;
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	CHECK_OK(pthread_sigmask(SIG_UNBLOCK, &alarm, NULL));
	make_calls(CALLS);
	return NULL;
}

/* Every job must end, whatever was done to its stream, buffers and syncobjs. */
static void wait_for_all(void)
{
	for (int slot = 0; slot < SLOTS; slot++) {
		struct drm_m50_stream_control state = {
			.stream = file.streams[slot]
		};
		struct stream stream = { file.fd, state.stream };

		if (!try_ioctl(file.fd, DRM_IOCTL_M50_STREAM_CONTROL, &state))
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

void fuzz_one_file(int chip, bool alone)
{
	pthread_t threads[THREADS];
	uint64_t seeds[THREADS];

	/* A damaged file descriptor must not name the bystander's file. */
	closefrom(STDERR_FILENO + 1);
	file.chip = chip;
	file.fd = chip_open(chip);
	file.records = one_in(2);
	file.arena = shared_alloc(2 * MAX_SIZE);
	CHECK_SYS(mprotect(file.arena + MAX_SIZE, MAX_SIZE, PROT_NONE));
	if (one_in(2))
		make_partner();
	load_text();
	for (int slot = 0; slot < SLOTS; slot++) {
		create(&file.device_bos[slot], some_size(), 0);
		create(&file.host_bos[slot], some_size(), M50_BO_HOST);
		new_stream_in(slot);
		new_syncobj_in(slot);
		file.dma_bufs[slot] = CHECK_SYS(open("/dev/null", O_RDONLY));
	}
	/* Once the vendor's nodes have memory, the chip can no longer be held. */
	if (alone)
		WAIT_UNTIL(!IOCTL(file.fd, EXCLUSIVE, exclusive, .enable = 1));
	else if (one_in(3))
		CALL(EXCLUSIVE, exclusive, .enable = 1);
	file.vendor = alone || one_in(2);
	if (file.vendor)
		xh2a_open_nodes();

	catch_signals();
	for (int i = 0; i < THREADS; i++) {
		seeds[i] = random_next(&random_state);
		CHECK_OK(pthread_create(&threads[i], NULL, calling_thread,
					&seeds[i]));
	}
	for (int i = 0; i < THREADS; i++)
		CHECK_OK(pthread_join(threads[i], NULL));
	if (one_in(2))
		wait_for_all();
}
