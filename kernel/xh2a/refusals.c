// SPDX-License-Identifier: GPL-2.0-only
/*
 * A record of refused requests. What the vendor's runtime asks for is not known, and it
 * cannot be debugged, so this is how an owner finds out what it is missing.
 */

#include <linux/device.h>
#include <linux/seq_buf.h>

#include "refusals.h"
#include "text.h"

#define XH2A_REFUSAL_KINDS	256
/* A scan of the registers must leave room for the rest. */
#define XH2A_REFUSAL_ADDRESSES	192
#define XH2A_REFUSAL_LINE	256

struct xh2a_refusal {
	const char *node;
	unsigned int cmd;
	int error;
	const char *why;
	u64 address;
	u64 count;
};

static DEFINE_MUTEX(xh2a_refusals_mutex);
static struct xh2a_refusal xh2a_refusals[XH2A_REFUSAL_KINDS];
static unsigned int xh2a_refusals_kinds;
static u64 xh2a_refusals_total;

static void xh2a_refusal_print(struct seq_buf *s, const struct xh2a_refusal *r)
{
	seq_buf_printf(s, "%s request %#010x address %#llx ", r->node, r->cmd, r->address);
	if (r->error)
		seq_buf_printf(s, "result %pe", ERR_PTR(r->error));
	else
		seq_buf_puts(s, "result 0");
	if (r->why)
		seq_buf_printf(s, ": %s", r->why);
}

static void xh2a_refusal_log(const struct xh2a_refusal *r)
{
	char line[XH2A_REFUSAL_LINE];
	struct seq_buf s;

	seq_buf_init(&s, line, sizeof(line));
	xh2a_refusal_print(&s, r);
	pr_notice(KBUILD_MODNAME ": refused for pid %d: %.*s\n", task_tgid_nr(current),
		  (int)seq_buf_used(&s), line);
	if (xh2a_refusals_kinds == XH2A_REFUSAL_KINDS)
		pr_notice(KBUILD_MODNAME ": further kinds of refusal are only counted\n");
}

static struct xh2a_refusal *xh2a_refusals_find(const struct xh2a_refusal *like)
{
	struct xh2a_refusal *r;

	for (r = xh2a_refusals; r < xh2a_refusals + xh2a_refusals_kinds; r++) {
		if (r->node == like->node && r->cmd == like->cmd && r->error == like->error &&
		    r->why == like->why && r->address == like->address)
			return r;
	}
	return NULL;
}

/* Counts @call, which returns @error, and logs it if it is the first of its kind. */
void xh2a_refusals_add(const struct xh2a_call *call, int error)
{
	struct xh2a_refusal new = {
		call->file->kind->class_name, call->cmd, error, call->why, call->address, 1,
	};
	struct xh2a_refusal *r;

	guard(mutex)(&xh2a_refusals_mutex);
	xh2a_refusals_total++;
	r = xh2a_refusals_find(&new);
	if (!r && xh2a_refusals_kinds >= XH2A_REFUSAL_ADDRESSES) {
		new.address = 0;
		r = xh2a_refusals_find(&new);
	}

	if (r) {
		r->count++;
	} else if (xh2a_refusals_kinds < XH2A_REFUSAL_KINDS) {
		xh2a_refusals[xh2a_refusals_kinds++] = new;
		xh2a_refusal_log(&new);
	}
}

static ssize_t refused_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	guard(mutex)(&xh2a_refusals_mutex);
	return sysfs_emit(buf, "%llu\n", xh2a_refusals_total);
}
static DEVICE_ATTR_RO(refused);

static void xh2a_refusals_print(struct seq_buf *s, void *data)
{
	const struct xh2a_refusal *r;

	guard(mutex)(&xh2a_refusals_mutex);
	for (r = xh2a_refusals; r < xh2a_refusals + xh2a_refusals_kinds; r++) {
		seq_buf_printf(s, "%llu ", r->count);
		xh2a_refusal_print(s, r);
		seq_buf_puts(s, "\n");
	}
}

static ssize_t refusals_read(struct file *filp, struct kobject *kobj,
			     M50_BIN_CONST struct bin_attribute *attr, char *buf, loff_t offset,
			     size_t count)
{
	return xh2a_text_read(xh2a_refusals_print, NULL, XH2A_REFUSAL_KINDS * XH2A_REFUSAL_LINE,
			      buf, offset, count);
}
static BIN_ATTR(refusals, 0400, refusals_read, NULL, 0);

static struct attribute *xh2a_refusals_attrs[] = { &dev_attr_refused.attr, NULL };
static M50_BIN_CONST struct bin_attribute *xh2a_refusals_texts[] = { &bin_attr_refusals, NULL };

static const struct attribute_group xh2a_refusals_group = {
	.attrs = xh2a_refusals_attrs,
	.bin_attrs = xh2a_refusals_texts,
};

const struct attribute_group *xh2a_refusals_groups[] = { &xh2a_refusals_group, NULL };
