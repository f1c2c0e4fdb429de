// SPDX-License-Identifier: MIT
/* Locks that a forked child can take. */
#include <new>
#include <pthread.h>

#include "lock.h"

namespace tcim::detail
{
/* Every BriefLock holds this for reading, and a fork for writing. */
static pthread_rwlock_t gate =
	PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static unsigned int fork_depth;

static void StartChild()
{
	gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
	fork_depth++;
}

__attribute__((constructor)) static void WatchForks()
{
	pthread_atfork([] { pthread_rwlock_wrlock(&gate); },
		       [] { pthread_rwlock_unlock(&gate); }, StartChild);
}

void BriefLock::lock()
{
	pthread_rwlock_rdlock(&gate);
	mutex_.lock();
}

void BriefLock::unlock()
{
	mutex_.unlock();
	pthread_rwlock_unlock(&gate);
}

TurnLock::TurnLock()
	: fork_depth_(fork_depth)
{
}

void TurnLock::lock()
{
	if (fork_depth_ != fork_depth) {
		std::lock_guard guard(renewal_);

		if (fork_depth_ != fork_depth)
			new (&mutex_) std::mutex;
		fork_depth_ = fork_depth;
	}
	mutex_.lock();
}
}
