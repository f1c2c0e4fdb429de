// SPDX-License-Identifier: GPL-2.0-only
/* Texts in sysfs that are longer than a page. */

#include <linux/fs.h>
#include <linux/seq_buf.h>
#include <linux/slab.h>

#include "text.h"

/* For bin_attribute.read: has @print make at most @limit bytes, and returns a part of them. */
ssize_t xh2a_text_read(void (*print)(struct seq_buf *s, void *data), void *data, size_t limit,
		       char *buf, loff_t offset, size_t count)
{
	char *text = kvmalloc(limit, GFP_KERNEL_ACCOUNT);
	struct seq_buf s;
	ssize_t ret;

	if (!text)
		return -ENOMEM;
	seq_buf_init(&s, text, limit);
	print(&s, data);
	ret = memory_read_from_buffer(buf, count, &offset, text, seq_buf_used(&s));
	kvfree(text);
	return ret;
}
