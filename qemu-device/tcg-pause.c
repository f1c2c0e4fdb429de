/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Not part of the model: lets a guest CPU that spins give way on the host.
 *
 * A guest CPU spins while it waits for another, whose thread a busy host may
 * have stopped. KVM then runs that thread, but TCG spins on until the end of
 * its time slice. The linker's --wrap puts this before x86's PAUSE.
 */
#include "qemu/osdep.h"

#include <sched.h>

/* Weak, since other architectures have no such helper. */
void __real_helper_pause(void *env) __attribute__((weak));
void __wrap_helper_pause(void *env);

void __wrap_helper_pause(void *env)
{
    sched_yield();
    __real_helper_pause(env);
}
