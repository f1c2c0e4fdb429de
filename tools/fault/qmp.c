// SPDX-License-Identifier: MIT
/*
 * A QMP client on a virtio port. The connection behind the port outlives each
 * opener, so what arrives may be an event, or all or part of the reply to a
 * process that was killed. Replies are therefore matched by id.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "../common/clock.h"
#include "qmp.h"

#define DEFAULT_PORT "/dev/virtio-ports/m50.qmp"
#define TIMEOUT_MS 60000
#define RETRY_US 1000

static __thread char error_text[512];

/* Held from open to close; guards all that follows. */
static pthread_mutex_t port_lock = PTHREAD_MUTEX_INITIALIZER;
static int port = -1;
static char input[1 << 20];
static size_t input_len;

int m50_fault_fail(int err, const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(error_text, sizeof(error_text), fmt, ap);
	va_end(ap);
	return -err;
}

const char *m50_fault_error(void)
{
	return error_text;
}

int64_t m50_fault_now_ms(void)
{
	return clock_ns(CLOCK_MONOTONIC) / NS_PER_MS;
}

static void lock_port(void)
{
	pthread_mutex_lock(&port_lock);
}

static void unlock_port(void)
{
	pthread_mutex_unlock(&port_lock);
}

/* A child that inherited the open port would keep everyone else out. */
__attribute__((constructor)) static void guard_fork(void)
{
	pthread_atfork(lock_port, unlock_port, unlock_port);
}

static int open_or_connect(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = open(path, O_RDWR | O_CLOEXEC);
	int err;

	if (fd >= 0)
		return fd;
	if (errno != ENXIO || strlen(path) >= sizeof(address.sun_path))
		return -errno;

	memcpy(address.sun_path, path, strlen(path));
	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return -errno;
	if (!connect(fd, (struct sockaddr *)&address, sizeof(address)))
		return fd;
	err = errno;
	close(fd);
	return -err;
}

int m50_qmp_open(void)
{
	const char *path = getenv("M50_QMP") ?: DEFAULT_PORT;
	int64_t deadline = m50_fault_now_ms() + TIMEOUT_MS;
	int fd;

	lock_port();
	while ((fd = open_or_connect(path)) == -EBUSY &&
	       m50_fault_now_ms() < deadline)
		usleep(RETRY_US);
	if (fd < 0) {
		unlock_port();
		return m50_fault_fail(EIO, "cannot open %s: %s; %s", path,
				      strerror(-fd),
				      fd == -EBUSY ?
					      "end the process that holds it" :
					      "run this as root inside m50-vm");
	}
	port = fd;
	input_len = 0;
	return 0;
}

void m50_qmp_close(void)
{
	close(port);
	port = -1;
	unlock_port();
}

static int fill_input(int64_t deadline)
{
	struct pollfd wanted = { .fd = port, .events = POLLIN };
	int64_t left = deadline - m50_fault_now_ms();
	ssize_t got;

	if (input_len == sizeof(input))
		return m50_fault_fail(EIO,
				      "QEMU's reply is longer than %zu bytes",
				      sizeof(input));
	if (left <= 0)
		return m50_fault_fail(EIO, "QEMU did not answer in %d s",
				      TIMEOUT_MS / 1000);
	if (poll(&wanted, 1, (int)left) <= 0)
		return 0;
	got = read(port, input + input_len, sizeof(input) - input_len);
	if (got < 0 && errno == EINTR)
		return 0;
	if (got <= 0)
		return m50_fault_fail(EIO, "QEMU closed its QMP connection");
	input_len += got;
	return 0;
}

static const char *member(struct json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key)) ?:
									     "";
}

static struct json_object *receive(const char *id)
{
	int64_t deadline = m50_fault_now_ms() + TIMEOUT_MS;

	for (;;) {
		char *end = memchr(input, '\n', input_len);
		struct json_object *reply;

		if (!end) {
			if (fill_input(deadline))
				return NULL;
			continue;
		}
		*end++ = '\0';
		reply = json_tokener_parse(input);
		input_len -= end - input;
		memmove(input, end, input_len);
		if (!strcmp(member(reply, "id"), id))
			return reply;
		json_object_put(reply);
	}
}

static struct json_object *exchange(const char *command,
				    struct json_object *arguments)
{
	struct json_object *request = json_object_new_object();
	const char *text;
	size_t left;
	char id[48];

	snprintf(id, sizeof(id), "%d.%" PRId64, getpid(),
		 clock_ns(CLOCK_MONOTONIC));
	json_object_object_add(request, "execute",
			       json_object_new_string(command));
	json_object_object_add(request, "id", json_object_new_string(id));
	if (arguments)
		json_object_object_add(request, "arguments",
				       json_object_get(arguments));

	text = json_object_to_json_string_length(request,
						 JSON_C_TO_STRING_PLAIN, &left);
	while (left) {
		ssize_t sent = write(port, text, left);

		if (sent < 0 && errno == EINTR)
			continue;
		if (sent < 0) {
			m50_fault_fail(EIO, "cannot write to QEMU: %s",
				       strerror(errno));
			break;
		}
		text += sent;
		left -= sent;
	}
	json_object_put(request);
	return left ? NULL : receive(id);
}

/* Consumes @arguments. */
static struct json_object *call(const char *command,
				struct json_object *arguments)
{
	struct json_object *reply = exchange(command, arguments);
	struct json_object *error = json_object_object_get(reply, "error");
	struct json_object *result;

	/* Only the connection's first user has to negotiate. */
	if (!strcmp(member(error, "class"), "CommandNotFound")) {
		json_object_put(reply);
		json_object_put(exchange("qmp_capabilities", NULL));
		reply = exchange(command, arguments);
		error = json_object_object_get(reply, "error");
	}
	result = json_object_get(json_object_object_get(reply, "return"));
	if (reply && !result)
		m50_fault_fail(EIO, "QEMU refused: %s", member(error, "desc"));
	json_object_put(reply);
	json_object_put(arguments);
	return result;
}

static struct json_object *property_arguments(int dev, const char *property)
{
	struct json_object *arguments = json_object_new_object();
	char path[48];

	snprintf(path, sizeof(path), "/machine/peripheral/m50-%d", dev);
	json_object_object_add(arguments, "path", json_object_new_string(path));
	json_object_object_add(arguments, "property",
			       json_object_new_string(property));
	return arguments;
}

int m50_qmp_set(int dev, const char *property, uint32_t value)
{
	struct json_object *arguments = property_arguments(dev, property);
	struct json_object *result;

	json_object_object_add(arguments, "value",
			       json_object_new_int64(value));
	result = call("qom-set", arguments);
	if (!result)
		return -EIO;
	json_object_put(result);
	return 0;
}

struct json_object *m50_qmp_get(int dev, const char *property)
{
	return call("qom-get", property_arguments(dev, property));
}

struct json_object *m50_qmp(const char *command, const char *arguments)
{
	struct json_object *parsed = arguments ? json_tokener_parse(arguments) :
						 NULL;
	struct json_object *result = NULL;

	if (arguments && !json_object_is_type(parsed, json_type_object)) {
		m50_fault_fail(EINVAL,
			       "the arguments are not a JSON object: %s",
			       arguments);
	} else if (!m50_qmp_open()) {
		result = call(command, json_object_get(parsed));
		m50_qmp_close();
	}
	json_object_put(parsed);
	return result;
}
