// SPDX-License-Identifier: MIT
/* Pools: a list of loaded modules, in which a new one looks for its weights. */
#include <stdlib.h>

#include "pool.h"
#include "upload.h"

struct tcim_pool {
	atomic_uint refs;
	/* Held through an upload, so that the next load finds its result. */
	pthread_mutex_t lock;
	struct tcim_module *members;
	struct fork_watch watch;
};

static void inherit(void *object)
{
	struct tcim_pool *pool = object;

	pthread_mutex_init(&pool->lock, NULL);
}

static const struct fork_ops fork_ops = { .stage = FORK_USERS,
					  .child = inherit };

enum tcim_status tcim_pool_create(struct tcim_pool **poolp)
{
	struct tcim_pool *pool = calloc(1, sizeof(*pool));

	if (!pool)
		return fail_no_memory();
	pool->refs = 1;
	pthread_mutex_init(&pool->lock, NULL);
	fork_watch(&pool->watch, &fork_ops, pool);
	*poolp = pool;
	return TCIM_OK;
}

void tcim_pool_release(struct tcim_pool *pool)
{
	if (!pool || !ref_put(&pool->refs))
		return;
	fork_unwatch(&pool->watch);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}

/*
 * The weights of @donor that can serve a stage of @module, or NULL. If they were
 * lost, they are put back first.
 */
static struct tcim_buffer *find_weights(const struct tcim_module *donor,
					const struct tcim_module *module,
					unsigned int stage)
{
	const struct part *part = &donor->parts[stage];

	if (!part->weights || part->device != module->parts[stage].device ||
	    !section_equal(&donor->image->stages[stage].weights,
			   &module->image->stages[stage].weights) ||
	    upload_if_lost(part->weights, module->image))
		return NULL;
	return part->weights;
}

/* With @pooled, the members that follow @donor in its pool are asked too. */
static enum tcim_status give_weights(struct tcim_module *module,
				     const struct tcim_module *donor,
				     bool pooled)
{
	struct image *image = module->image;
	enum tcim_status status = TCIM_OK;

	for (unsigned int i = 0; !status && i < image->num_stages; i++) {
		struct part *part = &module->parts[i];
		struct tcim_buffer *weights = NULL;

		for (const struct tcim_module *at = donor; at && !weights;
		     at = pooled ? at->next_in_pool : NULL)
			weights = find_weights(at, module, i);
		if (weights)
			part->weights = buffer_get(weights);
		else
			status = upload_section(part->device, image,
						&image->stages[i].weights,
						&part->weights);
	}
	return status;
}

enum tcim_status pool_give_weights(struct tcim_module *module,
				   const struct tcim_load_options *options)
{
	struct tcim_pool *pool = options->pool;
	enum tcim_status status;

	if (!pool)
		return give_weights(module, options->share_weights, false);

	pthread_mutex_lock(&pool->lock);
	status = give_weights(module, pool->members, true);
	if (!status) {
		ref_get(&pool->refs);
		module->pool = pool;
		module->next_in_pool = pool->members;
		fork_block();
		pool->members = module;
		fork_unblock();
	}
	pthread_mutex_unlock(&pool->lock);
	return status;
}

void pool_leave(struct tcim_module *module)
{
	struct tcim_pool *pool = module->pool;
	struct tcim_module **link;

	if (!pool)
		return;
	pthread_mutex_lock(&pool->lock);
	for (link = &pool->members; *link != module;)
		link = &(*link)->next_in_pool;
	*link = module->next_in_pool;
	pthread_mutex_unlock(&pool->lock);
	tcim_pool_release(pool);
}
