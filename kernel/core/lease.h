/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_LEASE_H
#define M50_CORE_LEASE_H

#include "device.h"

struct m50_lease;

struct m50_lease *m50_lease_create(void);
void m50_lease_destroy(struct m50_lease *lease);
int m50_lease_lock(struct m50_lease *lease, struct m50_device *const *chips, unsigned int count,
		   long timeout);
int m50_lease_unlock(struct m50_lease *lease, struct m50_device *const *chips, unsigned int count);
void m50_lease_job_refused(struct m50_device *mdev);

#endif
