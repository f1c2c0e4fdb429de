// SPDX-License-Identifier: MIT
/* Pools: a list of loaded modules, in which a new one looks for its weights. */
#include <stdlib.h>

#include "internal.h"

struct tcim_pool {
	atomic_uint refs;
	/* Held through an upload, so that the next load finds its result. */
	pthread_mutex_t lock;
	struct tcim_module *members;
};

enum tcim_status tcim_pool_create(struct tcim_pool **poolp)
{
	struct tcim_pool *pool = calloc(1, sizeof(*pool));

	if (!pool)
		return fail_no_memory();
	pool->refs = 1;
	pthread_mutex_init(&pool->lock, NULL);
	*poolp = pool;
	return TCIM_OK;
}

void tcim_pool_release(struct tcim_pool *pool)
{
	if (!pool || !ref_put(&pool->refs))
		return;
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}

static struct tcim_buffer *find_weights(const struct tcim_pool *pool,
					const struct tcim_module *module,
					unsigned int stage)
{
	for (const struct tcim_module *member = pool->members; member;
	     member = member->next_in_pool) {
		struct tcim_buffer *weights =
			module_find_weights(member, module, stage);

		if (weights)
			return weights;
	}
	return NULL;
}

/* Gives @module its weights. */
enum tcim_status pool_join(struct tcim_pool *pool, struct tcim_module *module)
{
	struct image *image = module->image;
	enum tcim_status status = TCIM_OK;

	pthread_mutex_lock(&pool->lock);
	for (unsigned int i = 0; !status && i < image->num_stages; i++) {
		struct part *part = &module->parts[i];

		part->weights = find_weights(pool, module, i);
		if (part->weights)
			ref_get(&part->weights->refs);
		else
			status = upload_section(part->device, image,
						&image->stages[i].weights,
						&part->weights);
	}
	if (!status) {
		ref_get(&pool->refs);
		module->pool = pool;
		module->next_in_pool = pool->members;
		pool->members = module;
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
