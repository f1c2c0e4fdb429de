/* SPDX-License-Identifier: MIT */
/*
 * The library's objects. A module's lock is taken before a stream's. Devices,
 * buffers, images and jobs never change once made, and need none.
 */
#ifndef TCIM_INTERNAL_H
#define TCIM_INTERNAL_H

#include <m50_accel.h>
#include <pthread.h>

#include "image.h"

#define DRM_ARRAY(elements, n)                             \
	((struct drm_m50_array){ (uintptr_t)(elements), n, \
				 sizeof(*(elements)) })

struct tcim_device {
	atomic_uint refs;
	unsigned int index;
	int fd;
	char bdf[32];
};

struct tcim_buffer {
	atomic_uint refs;
	struct tcim_device *device;
	uint32_t handle;
	uint64_t size;
	uint64_t address;
	void *map; /* set for host buffers alone */

	/* What puts lost contents back, if anything: a section or a copy. */
	struct image *image;
	const struct section *section;
	void *copy;
};

/* A struct tcim_job in the driver's terms, to be submitted any number of times. */
struct job {
	atomic_uint refs;
	struct tcim_device *device;
	struct drm_m50_submit submit;
	struct tcim_buffer **buffers;
	struct drm_m50_buffer_ref *buffer_refs;
	struct drm_m50_copy *copies;
	struct drm_m50_launch *launches;

	struct image *image; /* of the module that it runs, if any */

	/* For a split module: the next stage's job and, in the first, the hops. */
	struct job *next;
	struct routes *routes;
};

/* One time that a job was queued on a stream. */
struct run;

/* An input or output. With @host set, @device is the module's own staging area. */
struct port {
	struct tcim_buffer *host;
	struct tcim_buffer *device;
	bool has_value; /* an input is set; an output holds the latest run's */
	bool needs_binding;
};

/* A stage on its chip. */
struct part {
	struct tcim_device *device;
	struct tcim_buffer *code;
	struct tcim_buffer *weights;
	struct tcim_buffer *scratch;
};

struct tcim_module {
	struct tcim_device *device; /* the first part's */
	struct image *image;
	struct part parts[TCIM_MAX_CHIPS];
	struct routes *routes; /* NULL with one stage */
	struct tcim_pool *pool;
	struct tcim_module *next_in_pool; /* under the pool's lock */

	pthread_mutex_t lock; /* protects the rest */
	struct port *ports[2]; /* by enum tcim_side */
	uint32_t core_mask;
	struct job *job; /* for the present ports and cores, or NULL */
	struct tcim_stream *stream;
	struct run *run; /* the latest that was queued on @stream */
	enum tcim_status failure; /* of the latest run, if that is not @run */
	/* A failure is told once a call on this module has returned it. */
	struct run *untold; /* the first before @run that failed and is not */
	bool told; /* @run has failed, and is */
};

/* device.c. device_ioctl() returns 0 or a positive errno. */
int device_ioctl(struct tcim_device *device, unsigned long request, void *arg);
enum tcim_status device_fail(const struct tcim_device *device, const char *what,
			     int err);
enum tcim_status device_call(struct tcim_device *device, unsigned long request,
			     void *arg, const char *what);
enum tcim_status device_check_same(const struct tcim_device *device,
				   const struct tcim_device *other,
				   const char *what);
int device_wait(struct tcim_device *device, uint32_t stream, uint64_t seqno,
		int64_t deadline_ns);

/* buffer.c */
enum tcim_status buffer_share(const struct tcim_buffer *host,
			      struct tcim_device *device,
			      struct tcim_buffer **shared);

/* upload.c */
enum tcim_status upload_section(struct tcim_device *device, struct image *image,
				const struct section *section,
				struct tcim_buffer **buffer);
enum tcim_status upload_copy(struct tcim_device *device, void *data,
			     size_t size, struct tcim_buffer **buffer);
enum tcim_status upload_if_lost(struct tcim_buffer *buffer,
				const struct image *spare);
enum tcim_status upload_lost(const struct job *job);

/* job.c */
enum tcim_status job_create(struct tcim_device *device,
			    const struct tcim_job *spec, struct job **job);
void job_put(struct job *job);

/* stream.c */
struct tcim_stream *stream_get(struct tcim_stream *stream);
struct tcim_device *stream_device(const struct tcim_stream *stream);
enum tcim_status stream_submit(struct tcim_stream *stream, struct job *job,
			       unsigned int flags, struct run **run);
enum tcim_status stream_await(struct tcim_stream *stream, struct run *run);
enum tcim_status stream_report(struct tcim_stream *stream, struct run *run);
enum tcim_status stream_await_until(struct tcim_stream *stream, struct run *run,
				    int64_t deadline_ns, bool *running);
bool stream_await_room(struct tcim_stream *stream, int64_t deadline_ns);
enum tcim_status stream_sync_until(struct tcim_stream *stream, uint64_t *mark,
				   int64_t deadline_ns, bool *running);
struct run *run_get(struct run *run);
void run_put(struct run *run);
bool run_failed(const struct run *run);
enum tcim_status run_outcome(const struct run *run, bool earlier);

/* wait.c. Returns false at the deadline. */
bool lock_until(pthread_mutex_t *lock, int64_t deadline_ns);

/* pool.c */
enum tcim_status pool_join(struct tcim_pool *pool, struct tcim_module *module);
void pool_leave(struct tcim_module *module);

/* prof.c */
struct prof_call {
	const char *name;
	int64_t start_ns;
};

extern atomic_bool prof_off;
int64_t prof_begin_call(void);
void prof_send_call(const struct prof_call *call);
void prof_name_kernels(const struct image *image, const struct stage *stage,
		       const struct tcim_kernel *kernels);

static inline void prof_end_call(const struct prof_call *call)
{
	if (call->start_ns)
		prof_send_call(call);
}

/* Shows the function that starts with this in the timeline. */
#define PROF_CALL()                                         \
	__attribute__((cleanup(prof_end_call), unused))     \
	const struct prof_call prof_call = { __func__,      \
					     prof_off ? 0 : \
							prof_begin_call() }

/* environment.c */
enum tcim_status environment_apply(struct drm_m50_stream_create *args);

/* module.c */
enum tcim_status module_check_loaded(const struct tcim_module *module);
struct tcim_buffer *module_find_weights(const struct tcim_module *donor,
					const struct tcim_module *module,
					unsigned int stage);
void module_drop_job(struct tcim_module *module);
void module_mark_told(struct tcim_module *module);

/* port.c */
enum tcim_status ports_prepare(struct tcim_module *module);
void port_clear(struct port *port);

/* link.c */
enum tcim_status module_link(struct tcim_module *module);

#endif
