/* SPDX-License-Identifier: GPL-2.0-only */
/* DRM: the kind of node, the driver's structure, fdinfo and GEM objects. */
#ifndef M50_COMPAT_DRM_H
#define M50_COMPAT_DRM_H

#include <linux/random.h>
#include <linux/seq_file.h>
#include <linux/siphash.h>

#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <drm/drm_gem.h>
#include <drm/drm_ioctl.h>
#include <drm/drm_prime.h>
#include <drm/drm_print.h>

#include "dma.h"

/* DRM_GEM_FOPS is missing in old kernels, and the first DRM_ACCEL_FOPS had no mmap. */
#define M50_COMPAT_FOPS(open_node)		\
	.open = open_node,			\
	.release = drm_release,			\
	.unlocked_ioctl = drm_ioctl,		\
	.compat_ioctl = drm_compat_ioctl,	\
	.poll = drm_poll,			\
	.read = drm_read,			\
	.llseek = noop_llseek,			\
	.mmap = drm_gem_mmap

/* Without the accel class, a chip gets a render node. */
#if IS_ENABLED(CONFIG_DRM_ACCEL)
#include <drm/drm_accel.h>
#define M50_NODE_FEATURE	DRIVER_COMPUTE_ACCEL
#define M50_NODE_IOCTL		0
#define m50_node_minor(drm)	((drm)->accel)
#define M50_NODE_OPEN		accel_open
#define M50_KERNELS_FOPS	DRM_ACCEL_FOPS
#else
#define M50_NODE_FEATURE	DRIVER_RENDER
#define M50_NODE_IOCTL		DRM_RENDER_ALLOW
#define m50_node_minor(drm)	((drm)->render)
#define M50_NODE_OPEN		drm_open
#define M50_KERNELS_FOPS	DRM_GEM_FOPS
#endif

/* From 6.12, DRM refuses to open a file that lacks this flag. */
#ifdef FOP_UNSIGNED_OFFSET
#define M50_NODE_FOPS		M50_KERNELS_FOPS
#else
#define M50_NODE_FOPS		M50_COMPAT_FOPS(M50_NODE_OPEN)
#endif

/* Such a kernel writes only to the structure of a driver with DRIVER_LEGACY. */
#ifndef M50_HAS_CONST_DRM_DRIVER
#define __devm_drm_dev_alloc(parent, driver, size, offset) \
	__devm_drm_dev_alloc(parent, (struct drm_driver *)(driver), size, offset)
#endif

/* The fields of &struct drm_driver that not every kernel has. */
#define M50_DRIVER_COMPAT	M50_DRIVER_DATE M50_DRIVER_PRIME M50_DRIVER_FDINFO

#ifdef M50_HAS_DRIVER_DATE
#define M50_DRIVER_DATE		.date = "0",
#else
#define M50_DRIVER_DATE
#endif

#ifdef M50_HAS_PRIME_MMAP
#define M50_DRIVER_PRIME					\
	.prime_handle_to_fd = drm_gem_prime_handle_to_fd,	\
	.prime_fd_to_handle = drm_gem_prime_fd_to_handle,	\
	.gem_prime_mmap = drm_gem_prime_mmap,
#else
#define M50_DRIVER_PRIME
#endif

#ifdef M50_HAS_SHOW_FDINFO
#define M50_DRIVER_FDINFO	.show_fdinfo = m50_show_fdinfo,
#define M50_DEFINE_FDINFO
#else
#define M50_DRIVER_FDINFO

/* Such a kernel does not number its clients, so the id is a keyed hash of the address. */
static inline void m50_compat_fdinfo(struct seq_file *m, struct file *f,
				     void (*show)(struct drm_printer *p, struct drm_file *file))
{
	struct drm_printer p = drm_seq_file_printer(m);
	struct drm_file *file = f->private_data;
	static siphash_key_t key;

	get_random_once(&key, sizeof(key));
	drm_printf(&p, "drm-driver:\t%s\n", file->minor->dev->driver->name);
	drm_printf(&p, "drm-client-id:\t%llu\n", siphash_1u64((uintptr_t)file, &key) >> 16);
	drm_printf(&p, "drm-pdev:\t%s\n", dev_name(file->minor->dev->dev));
	show(&p, file);
}

#define M50_DEFINE_FDINFO						\
static void drm_show_fdinfo(struct seq_file *m, struct file *f)		\
{									\
	m50_compat_fdinfo(m, f, m50_show_fdinfo);			\
}
#endif

#ifndef M50_HAS_GEM_IS_SHARED
static inline bool drm_gem_object_is_shared_for_memory_stats(struct drm_gem_object *obj)
{
	return obj->handle_count > 1 || obj->dma_buf;
}
#endif

#ifndef M50_HAS_DMEM_INIT
struct dmem_cgroup_init {
	u64 size;
};
#endif

#ifdef M50_HAS_DMEM
#include <linux/cgroup_dmem.h>
#ifndef M50_HAS_DMEM_INIT
#define drmm_cgroup_register_region(drm, name, init) \
	drmm_cgroup_register_region(drm, name, (init)->size)
#endif
#else
struct dmem_cgroup_region;
#define drmm_cgroup_register_region(drm, name, init)		((void)(init), (void *)NULL)
#define dmem_cgroup_try_charge(region, size, pool, limit)	0
#define dmem_cgroup_uncharge(pool, size)			do { } while (0)
#endif

/* In 5.10, an object need not have functions of its own. */
#ifdef M50_HAS_DRIVER_VMAP
#define m50_gem_can_vmap(obj) \
	(((obj)->funcs && (obj)->funcs->vmap) || (obj)->dev->driver->gem_prime_vmap)
#else
#define m50_gem_can_vmap(obj)	((obj)->funcs->vmap)
#endif

/* For the vmap and vunmap of &struct drm_gem_object_funcs, which in 5.10 pass a pointer. */
#ifdef M50_VMAP_GIVES_POINTER
#define M50_GEM_VMAP(function)	function##_pointer
#define M50_DEFINE_GEM_VMAP(map_it, unmap_it)					\
static void *map_it##_pointer(struct drm_gem_object *obj)			\
{										\
	struct iosys_map map;							\
										\
	return map_it(obj, &map) ? NULL : map.vaddr;				\
}										\
										\
static void unmap_it##_pointer(struct drm_gem_object *obj, void *vaddr)		\
{										\
	unmap_it(obj, &(struct iosys_map)IOSYS_MAP_INIT_VADDR(vaddr));		\
}
#else
#define M50_GEM_VMAP(function)	function
#define M50_DEFINE_GEM_VMAP(map_it, unmap_it)
#endif

#endif
