/* SPDX-License-Identifier: MIT */
#ifndef M50_QMP_H
#define M50_QMP_H

#include <json-c/json.h>

#include "fault.h"

/* Sets the text of m50_fault_error() and returns -@err. */
int m50_fault_fail(int err, const char *fmt, ...)
	__attribute__((format(printf, 2, 3)));

int64_t m50_fault_now_ms(void);

/* Takes the port, which has one user at a time, until m50_qmp_close(). */
int m50_qmp_open(void);
void m50_qmp_close(void);

/* These need the port. */
int m50_qmp_set(int dev, const char *property, uint32_t value);
struct json_object *m50_qmp_get(int dev, const char *property);

#endif
