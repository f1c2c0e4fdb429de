/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_SCHED_WATCHDOG_H
#define M50_CORE_SCHED_WATCHDOG_H

#include "types.h"

void m50_watchdog_irq(struct m50_sched *s);
void m50_watchdog_timer(struct m50_sched *s);
void m50_watchdog_last_look(struct m50_sched *s);
void m50_watchdog_arm(struct m50_sched *s);
void m50_watchdog_no_irqs(struct m50_sched *s);
bool m50_watchdog_polling(const struct m50_sched *s);

#endif
