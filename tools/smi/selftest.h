/* SPDX-License-Identifier: MIT */
/* What the self-test's runner and its checks share. */
#ifndef SMI_SELFTEST_H
#define SMI_SELFTEST_H

#include "smi.h"

enum verdict {
	HELD,
	REFUTED, /* the driver does without */
	FAILED,
	UNTESTED,
};

/* One chip under test, which @device holds exclusively. */
struct trial {
	unsigned int index;
	struct tcim_location location;
	struct tcim_device *device;
	bool emulated;
	bool full;
	json_object *chip; /* as it was just before this check */
	struct line detail; /* what the check saw */
};

struct check {
	const char *name;
	enum verdict (*run)(struct trial *trial);
	bool resets; /* so it can run on a chip that is not ready */
	const char *assumption;
};

/* Ends with an entry that has no name. */
extern const struct check checks[];

/* Sets the trial's detail, and has the verdict's value. */
#define conclude(trial, verdict, ...) \
	((trial)->detail = format(__VA_ARGS__), (verdict))

enum verdict check_launch(struct trial *trial);
uint64_t trial_counter(const struct trial *trial, const char *name);

#endif
