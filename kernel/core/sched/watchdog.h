/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_SCHED_WATCHDOG_H
#define M50_CORE_SCHED_WATCHDOG_H

#include "types.h"

void m50_watchdog_irq(struct m50_sched *s);
void m50_watchdog_timer(struct m50_sched *s);
void m50_watchdog_last_look(struct m50_sched *s);
void m50_watchdog_give_up(struct m50_sched *s, const struct m50_client *client);
ktime_t m50_watchdog_deadline(const struct m50_stream *stream);
void m50_watchdog_arm(struct m50_sched *s);
void m50_watchdog_no_irqs(struct m50_sched *s);
bool m50_watchdog_polling(const struct m50_sched *s);

#endif
