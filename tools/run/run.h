/* SPDX-License-Identifier: MIT */
/* What the parts of tcim-run share. */
#ifndef RUN_H
#define RUN_H

#include <pthread.h>

#include "../common/clock.h"
#include "../common/common.h"
#include "npy.h"

#define EXIT_USAGE 2
#define NUM_STATUSES (TCIM_RECOVERING - TCIM_ERR_UNDEFINED + 1)
#define MAX_RECOVERIES 1000 /* that the report lists */

struct paths {
	const char **at;
	unsigned int count;
};

struct options {
	const char *model;
	struct paths inputs;
	struct paths outputs;
	const char *devices[TCIM_MAX_CHIPS]; /* numbers or PCI addresses */
	unsigned int num_devices;
	unsigned int repeat;
	unsigned int threads;
	unsigned int retries;
	bool batch;
	bool json;
	bool links_only;
};

/* The inputs and outputs of all rows. Without --batch there is one row. */
struct batch {
	size_t rows;
	unsigned int num_inputs;
	unsigned int num_outputs;
	struct npy_array *inputs;
	struct npy_array *outputs;
};

/* A run that failed and then succeeded. Times count from its first attempt. */
struct recovery {
	enum tcim_status status;
	double failed_ms;
	double succeeded_ms;
};

struct tally {
	pthread_mutex_t lock; /* protects the rest, and the batch's outputs */
	size_t rows_done; /* rows whose first result is in the outputs */
	uint64_t runs;
	uint64_t loads;
	uint64_t mismatches;
	uint64_t timeout_us;
	uint64_t statuses[NUM_STATUSES]; /* from TCIM_ERR_UNDEFINED on */
	uint64_t num_recoveries;
	struct recovery recoveries[MAX_RECOVERIES];
	unsigned int num_routes; /* of the first thread's module */
	struct tcim_route_choice routes[TCIM_MAX_ROUTE_CHOICES];
};

/* options.c: exits for --help, --version and wrong usage. */
void options_parse(int argc, char **argv, struct options *options);

/* report.c. complain() prints an error, keeps the first, and returns false. */
bool complain(const char *fmt, ...) PRINTF(1);
bool complain_status(enum tcim_status status);
bool complained(void);
void report_print(const struct tally *tally, bool json);

/* batch.c */
bool batch_read(struct batch *batch, const struct options *options,
		const struct tcim_module *module);
void batch_free(struct batch *batch);

/* save.c */
bool save_check(const struct options *options);
bool save_outputs(const struct paths *paths, const struct npy_array *arrays);

/* workers.c */
bool workers_run(const struct options *options,
		 const struct tcim_placement *placement,
		 struct tcim_module *module, struct batch *batch,
		 struct tally *tally);

#endif
