// SPDX-License-Identifier: GPL-2.0-only
/* Who uses a chip: for shares of its time, exclusive use, draining and the wish for a reset. */

#include <linux/cgroup.h>
#include <linux/slab.h>

#include "base/refuse.h"
#include "quota.h"
#include "sched/backoff.h"
#include "sched/share.h"
#include "users.h"

static void m50_users_release(struct kref *kref)
{
	struct m50_client *client = container_of(kref, struct m50_client, kref);

	scoped_guard(mutex, &client->mdev->users_lock)
		client->mdev->nr_using -= client->uses;
	kvfree(client->account.lessons);
	kfree(client);
}

/* Drops a reference. A client uses the chip until its last job has let go of it. */
void m50_users_put(struct m50_client *client)
{
	kref_put(&client->kref, m50_users_release);
}

static void m50_users_buffer_freed(struct m50_bo_owner *owner, struct m50_bo *bo)
{
	struct m50_client *client = container_of(owner, struct m50_client, bo_owner);

	m50_quota_uncharge(client->mdev, bo);
	m50_users_leave(client->mdev, bo->user);
	scoped_guard(mutex, &client->mdev->users_lock)
		client->device_buffers--;
	m50_users_put(client);
}

/* The client is new, and comes from kmalloc(). It gets its first reference. */
void m50_users_add(struct m50_client *client)
{
	struct m50_device *mdev = client->mdev;
	struct m50_client *other;

	kref_init(&client->kref);
	client->bo_owner.freed = m50_users_buffer_freed;
	client->opener = task_tgid_nr(current);

	guard(mutex)(&mdev->users_lock);
	/* A process may need further files to finish its work. */
	if (mdev->drained) {
		list_for_each_entry(other, &mdev->clients, link)
			client->welcome |= other->welcome && other->opener == client->opener;
	}
	list_add(&client->link, &mdev->clients);
	mdev->nr_clients++;
}

void m50_users_set_drained(struct m50_device *mdev, bool on)
{
	struct m50_client *client;

	guard(mutex)(&mdev->users_lock);
	if (on && !mdev->drained) {
		list_for_each_entry(client, &mdev->clients, link)
			client->welcome = true;
	}
	mdev->drained = on;
}

/* The client is closed. This drops that reference. */
void m50_users_remove(struct m50_client *client)
{
	m50_users_set_exclusive(client, false);
	scoped_guard(mutex, &client->mdev->users_lock) {
		list_del(&client->link);
		client->mdev->nr_clients--;
	}
	m50_users_put(client);
}

/* Before a client makes a stream or a device buffer. */
int m50_users_begin(struct m50_client *client, bool declines_resets)
{
	struct m50_device *mdev = client->mdev;

	guard(mutex)(&mdev->users_lock);
	if (mdev->drained && !client->welcome) {
		/* The vendor's runtime would not say why it fails. */
		dev_notice_ratelimited(mdev->drm.dev, "drained, so process %d is refused\n",
				       task_tgid_nr(current));
		return -ESHUTDOWN;
	}
	if (mdev->exclusive && mdev->exclusive != client)
		return m50_refuse(&mdev->drm, -EBUSY, "another client holds the chip");
	mdev->nr_using += !client->uses;
	client->uses = true;
	client->declines_resets |= declines_resets;
	return 0;
}

static u64 m50_users_cgroup(void)
{
	u64 id = 0;

#ifdef CONFIG_CGROUPS
	rcu_read_lock();
	id = cgroup_id(task_dfl_cgroup(current));
	rcu_read_unlock();
#endif
	return id;
}

/* Frees a user that has no references, unless that would end a penalty and it is not for @good. */
static void m50_users_forget(struct m50_sched *s, struct m50_user *user, bool good)
{
	scoped_guard(m50_lock, &s->base->lock) {
		if (!good && !m50_backoff_forgotten(user, m50_sched_now(s)))
			return;
		m50_share_remove_user(s, user);
	}
	kfree(user);
}

/* Returns a reference to the caller's user, or NULL if there is no memory. */
struct m50_user *m50_users_join(struct m50_device *mdev)
{
	struct m50_user *spare __free(kfree) = kzalloc(sizeof(*spare), GFP_KERNEL);
	struct m50_user *found = NULL, *user, *next;
	struct m50_sched *s = &mdev->sched;
	u64 cgroup = m50_users_cgroup();

	/* A recovery takes the mutex, so nothing is allocated under it. */
	if (!spare)
		return NULL;

	guard(mutex)(&mdev->users_lock);
	list_for_each_entry_safe(user, next, &s->users, link) {
		if (uid_eq(user->uid, current_uid()) && user->cgroup == cgroup)
			found = user;
		else if (!user->refs)
			m50_users_forget(s, user, false);
	}
	if (!found) {
		found = no_free_ptr(spare);
		found->uid = current_uid();
		found->cgroup = cgroup;
		scoped_guard(m50_lock, &s->base->lock)
			m50_share_add_user(s, found);
	}
	found->refs++;
	return found;
}

void m50_users_leave(struct m50_device *mdev, struct m50_user *user)
{
	guard(mutex)(&mdev->users_lock);
	user->refs--;
}

/* The chip is being freed. */
void m50_users_fini(struct m50_device *mdev)
{
	struct m50_user *user, *next;

	list_for_each_entry_safe(user, next, &mdev->sched.users, link)
		m50_users_forget(&mdev->sched, user, true);
}

int m50_users_set_exclusive(struct m50_client *client, bool on)
{
	struct m50_device *mdev = client->mdev;
	bool others_hold;

	guard(mutex)(&mdev->users_lock);
	others_hold = mdev->exclusive && mdev->exclusive != client;
	if (on && mdev->drained && !client->welcome)
		return m50_refuse(&mdev->drm, -ESHUTDOWN, "the chip is drained");
	if (on && (others_hold || mdev->nr_using > client->uses))
		return m50_refuse(&mdev->drm, -EBUSY, "another client uses or holds the chip");
	if (!others_hold)
		mdev->exclusive = on ? client : NULL;
	return 0;
}

/* Whether a client has the chip for itself. */
bool m50_users_held(struct m50_device *mdev)
{
	guard(mutex)(&mdev->users_lock);
	return mdev->exclusive;
}

/* The client has made this device buffer. Returns 0, -EDQUOT or -ENOMEM. */
int m50_users_own(struct m50_client *client, struct m50_bo *bo)
{
	bo->user = m50_users_join(client->mdev);
	if (!bo->user)
		return -ENOMEM;
	kref_get(&client->kref);
	bo->owner = &client->bo_owner;

	scoped_guard(mutex, &client->mdev->users_lock) {
		client->device_buffers++;
		client->pid = task_tgid_nr(current);
	}
	return m50_quota_charge(client->mdev, bo);
}

/*
 * A client that holds device memory, such as a server that has loaded a model, needs
 * the chip to come back even before it has a stream. That does not go for one that has
 * said otherwise, nor for the other files of the process @refuser.
 */
bool m50_users_want_reset(struct m50_device *mdev, pid_t refuser)
{
	struct m50_client *client;

	guard(mutex)(&mdev->users_lock);
	list_for_each_entry(client, &mdev->clients, link) {
		if (client->device_buffers && !client->declines_resets && client->pid != refuser)
			return true;
	}
	return false;
}
