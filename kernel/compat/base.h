/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's core: modules, memory, timers, waiting and text. */
#ifndef M50_COMPAT_BASE_H
#define M50_COMPAT_BASE_H

#include <linux/cleanup.h>
#include <linux/completion.h>
#include <linux/ctype.h>
#include <linux/device.h>
#include <linux/freezer.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/moduleparam.h>
#include <linux/random.h>
#include <linux/rbtree.h>
#include <linux/seq_buf.h>
#include <linux/string_helpers.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

/* Kernels before 6.13 take a bare word. */
#undef MODULE_IMPORT_NS
#define MODULE_IMPORT_NS(ns)	MODULE_INFO(import_ns, ns)

#ifndef M50_HAS_PARAM_MINMAX
static inline int param_set_uint_minmax(const char *text, const struct kernel_param *kp,
					unsigned int lowest, unsigned int highest)
{
	unsigned int value;
	int ret = kstrtouint(text, 0, &value);

	if (ret)
		return ret;
	return value < lowest || value > highest ? -EINVAL : param_set_uint(text, kp);
}
#endif

#ifndef M50_HAS_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}
#endif

#ifndef M50_HAS_VMA_IS_COW
#define vma_is_cow_mapping(vma)	(((vma)->vm_flags & (VM_SHARED | VM_MAYWRITE)) == VM_MAYWRITE)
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

#ifndef M50_HAS_RB_ADD
static inline void rb_add_cached(struct rb_node *node, struct rb_root_cached *tree,
				 bool (*less)(struct rb_node *a, const struct rb_node *b))
{
	struct rb_node **place = &tree->rb_root.rb_node, *parent = NULL;

	while (*place) {
		parent = *place;
		place = less(node, parent) ? &parent->rb_left : &parent->rb_right;
	}
	rb_link_node(node, parent, place);
	rb_insert_color_cached(node, tree, !tree->rb_leftmost || less(node, tree->rb_leftmost));
}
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

#ifndef M50_HAS_DFL_WQ
#define system_dfl_wq		system_unbound_wq
#endif

/*
 * Before 6.1, the freezer goes by a call and not by the task's state. The driver uses
 * these three only for waits that may be frozen.
 */
#ifndef TASK_FREEZABLE
#define TASK_FREEZABLE			0
#define schedule_hrtimeout_range	freezable_schedule_hrtimeout_range

#undef wait_event_state
#define wait_event_state(wq, condition, state) \
	___wait_event(wq, condition, state, 0, 0, freezable_schedule())

static inline int m50_compat_wait_killable(struct completion *done)
{
	int ret;

	freezer_do_not_count();
	ret = wait_for_completion_killable(done);
	freezer_count();
	return ret;
}

#define wait_for_completion_state(done, state) \
	(BUILD_BUG_ON_ZERO((state) != TASK_KILLABLE) + m50_compat_wait_killable(done))
#endif

#ifndef M50_HAS_CLASS_BY_NAME
#undef class_create
#define class_create(name) ({					\
	static struct lock_class_key key__;			\
	__class_create(THIS_MODULE, name, &key__);		\
})
#endif

/* Binary attributes, and the argument of their functions, are const since 6.16. */
#ifdef M50_HAS_CONST_BIN_ATTR
#define M50_BIN_CONST		const
#else
#define M50_BIN_CONST
#endif

#ifndef M50_HAS_RANDOM_INCLUSIVE
#define get_random_u32_inclusive(low, high) \
	((low) + reciprocal_scale(get_random_u32(), (high) - (low) + 1))
#endif

#ifndef M50_HAS_STR_YES_NO
#define str_yes_no(condition)	((condition) ? "yes" : "no")
#endif

#ifndef DECLARE_SEQ_BUF
#define DECLARE_SEQ_BUF(name, bytes) \
	char name##_text[bytes]; struct seq_buf name = { .buffer = name##_text, .size = (bytes) }
#endif

#ifndef M50_HAS_SEQ_BUF_STR
static inline const char *seq_buf_str(struct seq_buf *s)
{
	s->buffer[min_t(size_t, s->len, s->size - 1)] = '\0';
	return s->buffer;
}
#endif

/* Older kernels do not export it. */
#define seq_buf_puts(s, text)	seq_buf_printf(s, "%s", text)

/* Before 5.14, a list of characters could only narrow what is escaped. */
#ifndef ESCAPE_APPEND
#define ESCAPE_NAP		BIT(30)
#define ESCAPE_APPEND		BIT(31)

static inline int m50_compat_escape(const char *text, char *to, size_t size, unsigned int how,
				    const char *also)
{
	size_t len = 0;

	for (; *text; text++) {
		bool plain = isascii(*text) && isprint(*text) && !strchr(also, *text);

		len += string_escape_mem(text, 1, to + len, size - min(len, size),
					 plain ? 0 : how, NULL);
	}
	return len;
}

#define string_escape_str(text, to, size, flags, also) ({			\
	static_assert((flags) & ESCAPE_NAP && (flags) & ESCAPE_APPEND);		\
	m50_compat_escape(text, to, size, (flags) & ~(ESCAPE_NAP | ESCAPE_APPEND), also); \
})
#endif

/* __assign_str() takes one argument or two. */
#define m50_assign_str(field, text) \
	strscpy(__get_str(field), text, __get_dynamic_array_len(field))

#endif
