// SPDX-License-Identifier: MIT
/* The manual reset and its callbacks. */
#include <stdlib.h>
#include <tcim/reset.h>

#include "../shim/call.h"
#include "../shim/device.h"

struct callback {
	struct callback *next;
	uint64_t handle;
	unsigned int index;
	enum tcim_reset_phase phase;
	tcim_reset_fn *fn;
	void *data;
};

/* Held while a callback runs, and recursive so that it can add and remove. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct callback *callbacks; /* by rising handle */
static uint64_t last_handle;

static void renew_lock(void)
{
	lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

/* A forked child keeps the callbacks, but not the thread that may be in one. */
__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, renew_lock);
}

enum tcim_status tcim_reset_callback_add(unsigned int index,
					 enum tcim_reset_phase phase,
					 tcim_reset_fn *fn, void *data,
					 uint64_t *handle)
{
	struct callback *callback, **link = &callbacks;

	if (!fn || phase > TCIM_AFTER_RESET)
		return fail(TCIM_INVALID_ARGUMENT,
			    "a callback needs a function and a known phase");
	callback = malloc(sizeof(*callback));
	if (!callback)
		return fail_no_memory();

	pthread_mutex_lock(&lock);
	*handle = ++last_handle;
	*callback = (struct callback){ NULL, *handle, index, phase, fn, data };
	while (*link)
		link = &(*link)->next;
	*link = callback;
	pthread_mutex_unlock(&lock);
	return TCIM_OK;
}

void tcim_reset_callback_remove(uint64_t handle)
{
	pthread_mutex_lock(&lock);
	for (struct callback **link = &callbacks; *link;
	     link = &(*link)->next) {
		struct callback *callback = *link;

		if (callback->handle == handle) {
			*link = callback->next;
			free(callback);
			break;
		}
	}
	pthread_mutex_unlock(&lock);
}

static void run_callbacks(unsigned int index, enum tcim_reset_phase phase)
{
	struct callback *callback;
	uint64_t done = 0, newest;

	pthread_mutex_lock(&lock);
	newest = last_handle;
	callback = callbacks;
	while (callback && callback->handle <= newest) {
		if (callback->handle > done && callback->index == index &&
		    callback->phase == phase) {
			done = callback->handle;
			callback->fn(index, callback->data);
			/* It may have changed the list. */
			callback = callbacks;
		} else {
			callback = callback->next;
		}
	}
	pthread_mutex_unlock(&lock);
}

static const char *rung_name(uint32_t rung)
{
	static const char *const names[] = {
		[M50_RUNG_NONE] = "none",
		[M50_RUNG_IPU] = "ipu",
		[M50_RUNG_IPU_PAUSED] = "ipu-paused",
		[M50_RUNG_FLR] = "flr",
		[M50_RUNG_FULL] = "full",
	};

	return rung < ARRAY_SIZE(names) ? names[rung] : "unknown";
}

/* The table's remedy for a dead chip is the reset that has just failed. */
static enum tcim_status fail_reset(struct tcim_device *device, int err)
{
	enum tcim_status status =
		fail_errno(device->index, device->bdf, "cannot reset it", err);
	struct tcim_device_info info;

	if (status == TCIM_PERMISSION_DENIED)
		return fail(
			status,
			"device %u (%s): a manual reset needs CAP_SYS_ADMIN, which this process lacks; run 'hm_smi -r %s' as root on the host",
			device->index, device->bdf, device->bdf);
	if (status != TCIM_ERR_FATAL)
		return status;
	if (!tcim_device_query(device, &info) && info.state != TCIM_STATE_LOST)
		return fail(
			status,
			"device %u (%s): no reset passed the self-test, and the chip stays failed; see the kernel log, then try again or power the card off and on",
			device->index, device->bdf);
	return fail(
		status,
		"device %u (%s): the chip is off the bus; remove its PCI device and rescan",
		device->index, device->bdf);
}

enum tcim_status tcim_device_reset(unsigned int index, unsigned int flags,
				   struct tcim_reset_result *result)
{
	PROF_CALL();
	struct drm_m50_reset args = {
		.flags = flags & TCIM_RESET_FULL ? M50_RESET_FULL : 0,
	};
	struct tcim_device *device;
	enum tcim_status status;
	int err;

	status = check_flags(flags, TCIM_RESET_FULL);
	if (status)
		return status;
	status = tcim_device_open(index, &device);
	if (status)
		return status;

	run_callbacks(index, TCIM_BEFORE_RESET);
	err = device_ioctl(device, DRM_IOCTL_M50_RESET, &args);
	run_callbacks(index, TCIM_AFTER_RESET);

	if (err)
		status = fail_reset(device, err);
	else if (result)
		*result = (struct tcim_reset_result){
			.rung = rung_name(args.rung),
			.memory_lost = args.memory_lost,
			.duration_ns = args.duration_ns,
		};
	tcim_device_release(device);
	return status;
}
