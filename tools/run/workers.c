// SPDX-License-Identifier: MIT
/* The threads of tcim-run. Each has a module and stream, and runs every row. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "run.h"

/* For a run that met someone else's reset. */
#define PAUSE_US 100000
#define MAX_PAUSES 50

struct worker {
	const struct options *options;
	struct batch *batch;
	struct tally *tally;
	struct tcim_module *first; /* which the batch was matched to */
	struct tcim_module *module;
	char *results; /* the outputs of one run, end to end */
	pthread_t thread;
};

static double now_ms(void)
{
	return (double)clock_ns(CLOCK_MONOTONIC) / NS_PER_MS;
}

static enum tcim_status attempt(struct worker *worker, size_t row)
{
	struct tcim_module *module = worker->module;
	const struct batch *batch = worker->batch;
	const struct tcim_tensor_info *tensor;
	enum tcim_status status = TCIM_OK;
	char *result = worker->results;

	for (unsigned int i = 0; !status && i < batch->num_inputs; i++) {
		const struct npy_array *array = &batch->inputs[i];
		const char *data = array->data;

		tensor = tcim_module_tensor(worker->first, TCIM_INPUT, i);
		/* An input with one row serves all. */
		if (array->size > tensor->size)
			data += row * tensor->size;
		status = tcim_module_set_input(module, tensor->name, NULL, data,
					       tensor->size);
	}
	if (!status)
		status = tcim_module_run(module, TCIM_RUN_WAIT);
	for (unsigned int i = 0; !status && i < batch->num_outputs; i++) {
		tensor = tcim_module_tensor(worker->first, TCIM_OUTPUT, i);
		status = tcim_module_get_output(module, tensor->name, NULL,
						result, tensor->size);
		result += tensor->size;
	}
	return status;
}

/* Keeps a row's first result, and compares later ones with it. */
static void record_result(struct worker *worker, size_t row,
			  const struct recovery *recovery)
{
	const struct batch *batch = worker->batch;
	struct tally *tally = worker->tally;
	const char *result = worker->results;
	bool differs = false;

	pthread_mutex_lock(&tally->lock);
	for (unsigned int i = 0; i < batch->num_outputs; i++) {
		size_t size = batch->outputs[i].size / batch->rows;
		char *first = batch->outputs[i].data + row * size;

		if (row == tally->rows_done)
			memcpy(first, result, size);
		else
			differs |= memcmp(first, result, size) != 0;
		result += size;
	}
	tally->rows_done += row == tally->rows_done;
	tally->mismatches += differs;
	tally->runs++;
	if (recovery->status && tally->num_recoveries++ < MAX_RECOVERIES)
		tally->recoveries[tally->num_recoveries - 1] = *recovery;
	pthread_mutex_unlock(&tally->lock);
}

static bool run_row(struct worker *worker, size_t row)
{
	unsigned int retries = 0, pauses = 0;
	struct recovery recovery = { 0 };
	double start = now_ms();
	enum tcim_status status;

	for (;;) {
		status = attempt(worker, row);
		pthread_mutex_lock(&worker->tally->lock);
		worker->tally->statuses[status - TCIM_ERR_UNDEFINED]++;
		pthread_mutex_unlock(&worker->tally->lock);
		if (!status)
			break;
		if (!recovery.status) {
			recovery.status = status;
			recovery.failed_ms = now_ms() - start;
		}

		switch (status) {
		case TCIM_TIMEOUT:
		case TCIM_SESSION_EXPIRED: /* each attempt sets any state anew */
			if (retries++ < worker->options->retries)
				continue;
			break;
		case TCIM_UNAVAILABLE:
		case TCIM_ERR_KERNEL:
		case TCIM_RESOURCE_EXHAUSTED:
		case TCIM_RECOVERING:
			if (pauses++ < MAX_PAUSES) {
				usleep(PAUSE_US);
				continue;
			}
			break;
		default:
			return complain_status(status);
		}
		return complain("%s: gave up at attempt %u: %s",
				tcim_status_name(status), retries + pauses,
				tcim_last_error());
	}
	recovery.succeeded_ms = now_ms() - start;
	record_result(worker, row, &recovery);
	return true;
}

static void *work(void *data)
{
	struct worker *worker = data;

	for (unsigned int i = 0; i < worker->options->repeat; i++)
		for (size_t row = 0; row < worker->batch->rows; row++)
			if (complained() || !run_row(worker, row))
				return NULL;
	return NULL;
}

static bool prepare(struct worker *worker,
		    const struct tcim_placement *placement)
{
	struct tcim_load_options sharing = { .share_weights = worker->first };
	const struct batch *batch = worker->batch;
	struct tcim_stream *stream = NULL;
	enum tcim_status status = TCIM_OK;
	struct tcim_stream_info info;
	size_t size = 1;

	if (!worker->module) {
		status = tcim_module_load_file_on(placement,
						  worker->options->model,
						  &sharing, &worker->module);
		worker->tally->loads += !status;
	}
	if (!status)
		status = tcim_module_get_stream(worker->module, &stream);
	if (!status)
		status = tcim_stream_query(stream, &info);
	tcim_stream_release(stream);
	if (status)
		return complain_status(status);
	worker->tally->timeout_us = info.timeout_us;

	for (unsigned int i = 0; i < batch->num_outputs; i++)
		size += batch->outputs[i].size / batch->rows;
	worker->results = malloc(size);
	return worker->results || complain("out of memory");
}

/* The first thread runs @module. The others load their own, and share its weights. */
bool workers_run(const struct options *options,
		 const struct tcim_placement *placement,
		 struct tcim_module *module, struct batch *batch,
		 struct tally *tally)
{
	struct worker *workers = calloc(options->threads, sizeof(*workers));
	unsigned int i, started = 0;
	bool ok = true;

	if (!workers)
		return complain("out of memory");
	for (i = 0; ok && i < options->threads; i++) {
		workers[i] = (struct worker){
			.options = options,
			.batch = batch,
			.tally = tally,
			.first = module,
			.module = i ? NULL : module,
		};
		ok = prepare(&workers[i], placement);
	}

	while (ok && started < options->threads) {
		int err = pthread_create(&workers[started].thread, NULL, work,
					 &workers[started]);

		if (err)
			ok = complain("cannot start a thread: %s; use fewer",
				      strerror(err));
		else
			started++;
	}

	for (i = 0; i < options->threads; i++) {
		if (i < started)
			pthread_join(workers[i].thread, NULL);
		if (i)
			tcim_module_release(workers[i].module);
		free(workers[i].results);
	}
	free(workers);
	return !complained();
}
