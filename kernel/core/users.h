/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_USERS_H
#define M50_CORE_USERS_H

#include "internal.h"

void m50_users_add(struct m50_client *client);
void m50_users_set_drained(struct m50_device *mdev, bool on);
void m50_users_remove(struct m50_client *client);
void m50_users_put(struct m50_client *client);
int m50_users_begin(struct m50_client *client, bool declines_resets);
struct m50_user *m50_users_join(struct m50_device *mdev);
void m50_users_leave(struct m50_device *mdev, struct m50_user *user);
void m50_users_fini(struct m50_device *mdev);
int m50_users_set_exclusive(struct m50_client *client, bool on);
bool m50_users_held(struct m50_device *mdev);
int m50_users_own(struct m50_client *client, struct m50_bo *bo);
bool m50_users_want_reset(struct m50_device *mdev, pid_t refuser);

#endif
