/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_BUFFER_H
#define M50_CORE_BUFFER_H

#include <linux/cleanup.h>
#include <linux/err.h>

#include "client.h"

struct dma_buf;
struct drm_gem_object;
struct m50_bo;

/**
 * enum m50_buffer_kind - What a new buffer is to be.
 * @M50_BUFFER_DEVICE: Device memory.
 * @M50_BUFFER_PRESERVED: Device memory that recoveries keep, in host memory of the same size.
 * @M50_BUFFER_SHARED: Device memory that is used by its address: see shared.h.
 * @M50_BUFFER_HOST: Host memory, which can be mapped and exported.
 */
enum m50_buffer_kind {
	M50_BUFFER_DEVICE,
	M50_BUFFER_PRESERVED,
	M50_BUFFER_SHARED,
	M50_BUFFER_HOST,
};

/**
 * struct m50_buffer_info - What never changes about a buffer.
 * @device: It is device memory, and not host memory.
 * @imported: It is another device's dma-buf.
 * @preserved: It is of the kind %M50_BUFFER_PRESERVED.
 * @size: Bytes, as asked for.
 * @allocated: Bytes that it takes.
 * @address: Where kernels find a device buffer; 0 for a host buffer.
 * @chip_address: Where DMA finds it, likewise.
 */
struct m50_buffer_info {
	bool device;
	bool imported;
	bool preserved;
	u64 size;
	u64 allocated;
	u64 address;
	u64 chip_address;
};

/**
 * struct m50_names - What a client calls the kernels in a device buffer.
 * @model: What they belong to.
 * @count: The length of @operators.
 * @operators: For each kernel, where its parameters or its code begin, and its name.
 */
struct m50_names {
	char model[M50_NAME_SIZE];
	u32 count;
	struct {
		u64 offset;
		char name[M50_NAME_SIZE];
	} operators[];
};

struct m50_bo *m50_buffer_create(struct m50_client *client, u64 size, enum m50_buffer_kind kind);
struct m50_bo *m50_buffer_create_in(struct m50_client *client, enum m50_pool_id id, u64 size,
				    enum m50_buffer_kind kind);
void m50_buffer_store(struct m50_bo *bo, const void *data, size_t size);
struct drm_gem_object *m50_buffer_import(struct drm_device *drm, struct dma_buf *buf);
void m50_buffer_put(struct m50_bo *bo);
struct drm_gem_object *m50_buffer_gem(struct m50_bo *bo);
struct m50_bo *m50_buffer_of(struct drm_gem_object *obj);
struct m50_buffer_info m50_buffer_info(struct m50_bo *bo);
bool m50_buffer_lost(struct m50_bo *bo);
int m50_buffer_validate(struct m50_bo *bo, u64 generation);
int m50_buffer_name(struct m50_bo *bo, struct m50_names *names);
int m50_buffer_copy(struct m50_bo *bo, u64 offset, void __user *data, u64 size, bool to_chip);
int m50_buffer_move(struct m50_bo *to, u64 to_offset, struct m50_bo *from, u64 from_offset,
		    u64 size);
int m50_buffer_fill(struct m50_bo *bo, u64 offset, u64 size, u8 value);

DEFINE_FREE(m50_buffer, struct m50_bo *, if (!IS_ERR_OR_NULL(_T)) m50_buffer_put(_T))

#endif
