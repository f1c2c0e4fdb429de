/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_CLIENT_H
#define M50_CORE_CLIENT_H

#include "device.h"

struct m50_client;

struct m50_client *m50_client_open(struct m50_device *mdev);
void m50_client_close(struct m50_client *client);
int m50_client_set_exclusive(struct m50_client *client, bool on);
u64 m50_client_busy_ns(struct m50_client *client);
void m50_client_give_up(struct m50_client *client);

#endif
