// SPDX-License-Identifier: MIT
/* Notes for tcim-prof. A slow or dead recorder never holds up a call. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "internal.h"
#include "note.h"

#define MAX_DEPTH 16
#define EXIT_WAIT_MS 200

/* Of Documentation/standin.rst. */
#define OPCODE_OFFSET 6
#define OPCODE_SEND 13
#define OPCODE_RECV 14
#define TRANSFER_COUNT_ARG 2

static const char *const operators[] = {
	"Nop",	"Delay",   "Hang",	  "Copy",   "Relu",
	"Add",	"Mul",	   "Transpose",	  "MatMul", "Softmax",
	"Conv", "MaxPool", "AveragePool", "Send",   "Recv",
};

struct thread {
	uint32_t pid;
	uint32_t tid;
	bool in_call;
	unsigned int depth;
	struct note ranges[MAX_DEPTH];
};

atomic_bool prof_off;
static int fifo = -1;
static atomic_uint lost;
static _Thread_local struct thread self;

static void forked(void)
{
	self.pid = 0;
	lost = 0;
}

/* With a reading end of its own, a program gets no SIGPIPE from the recorder's end. */
static void open_fifo(void)
{
	const char *path = secure_getenv(NOTE_FIFO);
	int saved = errno;
	struct stat st;

	if (path && !stat(path, &st) && S_ISFIFO(st.st_mode) &&
	    !pthread_atfork(NULL, NULL, forked))
		fifo = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	prof_off = fifo < 0;
	errno = saved;
}

/* Returns 0 if nobody records. */
static int64_t prof_now(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct timespec now;

	pthread_once(&once, open_fifo);
	if (fifo < 0)
		return 0;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void send_note(struct note *note)
{
	int saved = errno;

	if (!self.pid) {
		self.pid = getpid();
		self.tid = gettid();
	}
	note->pid = self.pid;
	note->tid = self.tid;
	note->end_ns = prof_now();
	note->lost = atomic_exchange(&lost, 0);
	if (write(fifo, note, sizeof(*note)) < 0)
		lost += note->lost + 1;
	errno = saved;
}

/* The last losses have no later note to carry their count. */
__attribute__((destructor)) static void send_last_losses(void)
{
	struct pollfd room = { .fd = fifo, .events = POLLOUT };

	if (lost && poll(&room, 1, EXIT_WAIT_MS) > 0)
		send_note(&(struct note){ .type = NOTE_EXIT });
}

static void set_name(struct note *note, const char *name)
{
	memcpy(note->name, name, strnlen(name, sizeof(note->name) - 1));
}

/* Returns 0 also for a call that the library makes of itself. */
int64_t prof_begin_call(void)
{
	int64_t now = self.in_call ? 0 : prof_now();

	self.in_call |= now != 0;
	return now;
}

void prof_send_call(const struct prof_call *call)
{
	struct note note = { .type = NOTE_CALL, .start_ns = call->start_ns };

	self.in_call = false;
	set_name(&note, call->name);
	send_note(&note);
}

void prof_name_kernels(const struct image *image, const struct stage *stage,
		       const struct tcim_kernel *kernels)
{
	for (unsigned int i = 0; i < stage->num_launches && prof_now(); i++) {
		const struct launch *launch = &stage->launches[i];
		const struct tcim_buffer *params = kernels[i].params;
		struct note note = { .type = NOTE_KERNEL };
		uint8_t code[OPCODE_OFFSET + 2];
		unsigned int opcode;

		if (launch->code_size < sizeof(code) ||
		    source_read_again(&image->source,
				      image->code.offset + launch->code_offset,
				      code, sizeof(code)))
			continue;
		opcode = code[OPCODE_OFFSET] | code[OPCODE_OFFSET + 1] << 8;
		if (opcode >= ARRAY_SIZE(operators))
			continue;

		set_name(&note, operators[opcode]);
		note.device = params->device->index;
		note.address = params->address + kernels[i].params_offset;
		if (i + 1 < stage->num_launches)
			note.next_address =
				params->address + kernels[i + 1].params_offset;
		if ((opcode == OPCODE_SEND || opcode == OPCODE_RECV) &&
		    launch->num_args > TRANSFER_COUNT_ARG) {
			note.link = opcode == OPCODE_SEND ? NOTE_SENDS :
							    NOTE_RECEIVES;
			note.link_bytes =
				launch->args[TRANSFER_COUNT_ARG].value;
		}
		send_note(&note);
	}
}

void tcim_prof_push(const char *name)
{
	int64_t now = prof_now();
	struct note *note;

	if (!now || self.depth++ >= MAX_DEPTH)
		return;
	note = &self.ranges[self.depth - 1];
	*note = (struct note){ .type = NOTE_RANGE, .start_ns = now };
	set_name(note, name);
}

void tcim_prof_pop(void)
{
	if (!self.depth)
		return;
	if (--self.depth < MAX_DEPTH)
		send_note(&self.ranges[self.depth]);
	else
		lost++;
}

void tcim_prof_step(void)
{
	if (prof_now())
		send_note(&(struct note){ .type = NOTE_STEP });
}
