/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_CLIENT_H
#define M50_CORE_CLIENT_H

#include "device.h"

struct m50_client;

/**
 * struct m50_client_status - A client, as it was at one moment.
 * @busy_ns: How long its jobs have kept cores busy, added up over the cores.
 * @recent_ns: The part of that which fell into the last whole second.
 * @streams: How many it has. With none, the rest is 0.
 * @priority: The highest among them.
 * @timeout_ns: The time-out in force on the one that has had cores last.
 * @penalty_ns: For how much longer any of them gives way to other work.
 */
struct m50_client_status {
	u64 busy_ns;
	u64 recent_ns;
	unsigned int streams;
	enum m50_priority priority;
	u64 timeout_ns;
	u64 penalty_ns;
};

struct m50_client *m50_client_open(struct m50_device *mdev);
void m50_client_close(struct m50_client *client);
int m50_client_set_exclusive(struct m50_client *client, bool on);
void m50_client_status(struct m50_client *client, struct m50_client_status *status);
void m50_client_give_up(struct m50_client *client);

#endif
