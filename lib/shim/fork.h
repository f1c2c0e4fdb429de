/* SPDX-License-Identifier: MIT */
/*
 * Giving a forked child objects of its own.
 *
 * An object that needs care at a fork is watched. In the child, devices and buffers
 * first let go of the parent's files and mappings. Then the objects that use them
 * forget the parent's work and get new locks. Each asks the driver for what it needs
 * when the child first uses it, so a child that never does holds nothing.
 *
 * A fork does not wait for the objects' locks, which a waiting run may hold for long.
 * So whatever a child goes on using must be sound at every instant: store a new
 * pointer before releasing the old one.
 */
#ifndef TCIM_SHIM_FORK_H
#define TCIM_SHIM_FORK_H

#include <sys/queue.h>

enum fork_stage { FORK_RESOURCES, FORK_USERS, FORK_STAGES };

/* As for pthread_atfork(). @prepare and @parent are optional, and for resources alone. */
struct fork_ops {
	enum fork_stage stage;
	void (*prepare)(void *object);
	void (*parent)(void *object);
	void (*child)(void *object);
};

struct fork_watch {
	LIST_ENTRY(fork_watch) link;
	const struct fork_ops *ops;
	void *object;
};

/* How many forks lie between this process and the one that loaded the library. */
extern unsigned int fork_depth;

void fork_watch(struct fork_watch *watch, const struct fork_ops *ops,
		void *object);
void fork_unwatch(struct fork_watch *watch);

/* No fork happens between these. They nest, and must not enclose a wait. */
void fork_block(void);
void fork_unblock(void);

#endif
