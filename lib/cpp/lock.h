/* SPDX-License-Identifier: MIT */
/* Locks that a forked child can take, whichever thread had them at the fork. */
#ifndef TCIM_CPP_LOCK_H
#define TCIM_CPP_LOCK_H

#include <atomic>
#include <mutex>

namespace tcim::detail
{
/* A fork waits for it, so its holder must not wait, nor take another. */
class BriefLock {
public:
	void lock();
	void unlock();

private:
	std::mutex mutex_;
};

/* A child finds it free, so it may order calls but must protect no data. */
class TurnLock {
public:
	TurnLock();
	void lock();
	void unlock() { mutex_.unlock(); }

private:
	std::mutex mutex_;
	std::atomic<unsigned int> fork_depth_;
	BriefLock renewal_;
};
}

#endif
