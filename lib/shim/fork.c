// SPDX-License-Identifier: MIT
/* The handlers that fork() runs. */
#include <pthread.h>

#include "fork.h"

/* musl has no lock that favours writers, so there busy threads can hold a fork up. */
#ifdef PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP
#define GATE_OPEN PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP
#else
#define GATE_OPEN PTHREAD_RWLOCK_INITIALIZER
#endif

LIST_HEAD(watch_list, fork_watch);

unsigned int fork_depth;

/* A fork holds this for writing, which also keeps the lists still. */
static pthread_rwlock_t gate = GATE_OPEN;
static _Thread_local unsigned int blocks;
static pthread_mutex_t lists_lock = PTHREAD_MUTEX_INITIALIZER;
static struct watch_list lists[FORK_STAGES];

void fork_block(void)
{
	if (!blocks++)
		pthread_rwlock_rdlock(&gate);
}

void fork_unblock(void)
{
	if (!--blocks)
		pthread_rwlock_unlock(&gate);
}

void fork_watch(struct fork_watch *watch, const struct fork_ops *ops,
		void *object)
{
	*watch = (struct fork_watch){ .ops = ops, .object = object };
	fork_block();
	pthread_mutex_lock(&lists_lock);
	LIST_INSERT_HEAD(&lists[ops->stage], watch, link);
	pthread_mutex_unlock(&lists_lock);
	fork_unblock();
}

void fork_unwatch(struct fork_watch *watch)
{
	fork_block();
	pthread_mutex_lock(&lists_lock);
	LIST_REMOVE(watch, link);
	pthread_mutex_unlock(&lists_lock);
	fork_unblock();
}

static void prepare(void)
{
	struct fork_watch *watch;

	pthread_rwlock_wrlock(&gate);
	LIST_FOREACH(watch, &lists[FORK_RESOURCES], link)
		if (watch->ops->prepare)
			watch->ops->prepare(watch->object);
}

static void resume_parent(void)
{
	struct fork_watch *watch;

	LIST_FOREACH(watch, &lists[FORK_RESOURCES], link)
		if (watch->ops->parent)
			watch->ops->parent(watch->object);
	pthread_rwlock_unlock(&gate);
}

/* A handler may release objects of an earlier stage, but none of its own. */
static void start_child(void)
{
	struct fork_watch *watch;

	gate = (pthread_rwlock_t)GATE_OPEN;
	fork_depth++;
	for (int stage = 0; stage < FORK_STAGES; stage++)
		LIST_FOREACH(watch, &lists[stage], link)
			watch->ops->child(watch->object);
}

__attribute__((constructor)) static void install_handlers(void)
{
	pthread_atfork(prepare, resume_parent, start_child);
}
