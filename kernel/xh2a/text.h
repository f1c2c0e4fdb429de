/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_XH2A_TEXT_H
#define M50_XH2A_TEXT_H

#include <linux/types.h>

struct seq_buf;

ssize_t xh2a_text_read(void (*print)(struct seq_buf *s, void *data), void *data, size_t limit,
		       char *buf, loff_t offset, size_t count);

#endif
