/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_XH2A_FILE_H
#define M50_XH2A_FILE_H

#include "types.h"

struct file;
struct inode;

int xh2a_file_open(struct file *filp, const struct xh2a_kind *kind, unsigned int minor);
int xh2a_file_release(struct inode *inode, struct file *filp);
long xh2a_file_ioctl(struct file *filp, unsigned int cmd, unsigned long arg);
int xh2a_file_mmap(struct file *filp, struct vm_area_struct *vma);
void xh2a_file_show_fdinfo(struct seq_file *m, struct file *filp);

#endif
