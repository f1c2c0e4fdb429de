/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * All that differs between the kernels from 6.1 on. Kbuild includes this first in
 * every file, and the rest of the driver is written for the newest kernel.
 * Distributions backport, so each M50_HAS_* comes from compiling: see compat-probe.
 */
#ifndef M50_COMPAT_H
#define M50_COMPAT_H

#include <linux/dma-fence.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/random.h>
#include <linux/seq_buf.h>
#include <linux/seq_file.h>
#include <linux/siphash.h>
#include <linux/string_helpers.h>
#include <linux/workqueue.h>

#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <drm/drm_gem.h>
#include <drm/drm_prime.h>
#include <drm/drm_print.h>

#include "features.h"

/* Without the accel class, a chip gets a render node. */
#if IS_ENABLED(CONFIG_DRM_ACCEL)
#include <drm/drm_accel.h>
#define M50_NODE_FEATURE	DRIVER_COMPUTE_ACCEL
#define M50_NODE_FOPS		DRM_ACCEL_FOPS
#define M50_NODE_IOCTL		0
#define m50_node_minor(drm)	((drm)->accel)
#else
#define M50_NODE_FEATURE	DRIVER_RENDER
#define M50_NODE_FOPS		DRM_GEM_FOPS
#define M50_NODE_IOCTL		DRM_RENDER_ALLOW
#define m50_node_minor(drm)	((drm)->render)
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

#ifdef M50_HAS_FENCE_INIT64
#define M50_FENCE_OPS_COMPAT
#else
#define M50_FENCE_OPS_COMPAT	.use_64bit_seqno = true,
#define dma_fence_init64	dma_fence_init
#endif

#ifndef M50_HAS_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef M50_HAS_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}
#endif

#ifndef M50_HAS_VMA_IS_COW
#define vma_is_cow_mapping(vma)	is_cow_mapping((vma)->vm_flags)
#endif

#ifndef M50_HAS_VMAP_UNLOCKED
#define dma_buf_vmap_unlocked	dma_buf_vmap
#define dma_buf_vunmap_unlocked	dma_buf_vunmap
#endif

#ifndef M50_HAS_DFL_WQ
#define system_dfl_wq		system_unbound_wq
#endif

#ifndef M50_HAS_CLASS_BY_NAME
#undef class_create
#define class_create(name) ({					\
	static struct lock_class_key key__;			\
	__class_create(THIS_MODULE, name, &key__);		\
})
#endif

#ifdef M50_HAS_DMEM
#include <linux/cgroup_dmem.h>
#else
struct dmem_cgroup_region;
#define drmm_cgroup_register_region(drm, name, size)		((void *)NULL)
#define dmem_cgroup_try_charge(region, size, pool, limit)	0
#define dmem_cgroup_uncharge(pool, size)			do { } while (0)
#endif

/* add_mm_counter() calls a tracepoint that is not exported. */
static inline void m50_add_rss(struct mm_struct *mm, long pages)
{
#ifdef M50_HAS_PERCPU_RSS
	percpu_counter_add(&mm->rss_stat[MM_SHMEMPAGES], pages);
#else
	atomic_long_add(pages, &mm->rss_stat.count[MM_SHMEMPAGES]);
#endif
}

/* Binary attributes, and the argument of their functions, are const since 6.16. */
#ifdef M50_HAS_CONST_BIN_ATTR
#define M50_BIN_CONST		const
#else
#define M50_BIN_CONST
#endif

/* Older kernels do not export it. */
#define seq_buf_puts(s, text)	seq_buf_printf(s, "%s", text)

/* Older kernels take a bare word. */
#undef MODULE_IMPORT_NS
#define MODULE_IMPORT_NS(ns)	MODULE_INFO(import_ns, ns)

/* __assign_str() takes one argument or two. */
#define m50_assign_str(field, text) \
	strscpy(__get_str(field), text, __get_dynamic_array_len(field))

#endif
