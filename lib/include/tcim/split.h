/* SPDX-License-Identifier: MIT */
/* Modules that are split over several chips. Include <tcim/tcim.h>. */
#ifndef TCIM_SPLIT_H
#define TCIM_SPLIT_H

#include <tcim/module.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TCIM_MAX_CHIPS 16

/* Never copy through the host: a run that lacks a link gives TCIM_ERR_FATAL. */
#define TCIM_LINKS_ONLY (1U << 0)

/**
 * struct tcim_placement - The chips that a module is to run on.
 * @devices: One for each stage, in order. Inputs and streams belong to the first,
 *           and outputs to the last.
 * @count: How many; it must be tcim_module_chips(). With 0, the module can only
 *         be described.
 * @flags: 0 or TCIM_LINKS_ONLY.
 * @reserved: Zero.
 */
struct tcim_placement {
	struct tcim_device *const *devices;
	unsigned int count;
	unsigned int flags;
	uint64_t reserved[4];
};

/**
 * tcim_module_load_file_on() - As tcim_module_load_file(), on any number of chips.
 * @placement: The chips.
 * @path: The file.
 * @options: The options, or NULL. Weights are shared stage by stage.
 * @module: The result.
 */
enum tcim_status tcim_module_load_file_on(
	const struct tcim_placement *placement, const char *path,
	const struct tcim_load_options *options, struct tcim_module **module);

/**
 * tcim_module_load_memory_on() - As tcim_module_load_memory(), likewise.
 * @placement: The chips.
 * @data: The module.
 * @size: Bytes at @data.
 * @options: The options, or NULL.
 * @module: The result.
 */
enum tcim_status tcim_module_load_memory_on(
	const struct tcim_placement *placement, const void *data, size_t size,
	const struct tcim_load_options *options, struct tcim_module **module);

/**
 * tcim_module_chips() - Count a module's stages, each of which needs a chip.
 * @module: The module.
 */
unsigned int tcim_module_chips(const struct tcim_module *module);

/**
 * enum tcim_route - How data gets from one stage to the next.
 * @TCIM_ROUTE_NONE: It cannot: there is no link, and the host is forbidden.
 * @TCIM_ROUTE_LINK: Over the chip link.
 * @TCIM_ROUTE_HOST: Through a buffer in host memory.
 */
enum tcim_route {
	TCIM_ROUTE_NONE,
	TCIM_ROUTE_LINK,
	TCIM_ROUTE_HOST,
};

/**
 * tcim_route_name() - Name a route: "none", "link" or "host".
 * @route: The route.
 */
const char *tcim_route_name(enum tcim_route route);

/* How many of its latest choices a module keeps. */
#define TCIM_MAX_ROUTE_CHOICES 256

/**
 * struct tcim_route_choice - The first choice of a hop's route, or a change.
 * @number: It counts the module's choices from 0.
 * @time_ns: When it was made, by CLOCK_MONOTONIC.
 * @hop: It is for the data from this stage to the next.
 * @route: The route from then on.
 * @reason: Why, in words that name the link.
 * @reserved: Zero.
 */
struct tcim_route_choice {
	uint64_t number;
	int64_t time_ns;
	unsigned int hop;
	enum tcim_route route;
	char reason[232];
	uint64_t reserved[4];
};

/**
 * tcim_module_routes() - Read a module's latest choices of route, oldest first.
 * @module: The module.
 * @choices: The result.
 * @room: Elements at @choices.
 *
 * Return: How many were stored; 0 for a module on one chip.
 */
unsigned int tcim_module_routes(const struct tcim_module *module,
				struct tcim_route_choice *choices,
				unsigned int room);

#ifdef __cplusplus
}
#endif

#endif /* TCIM_SPLIT_H */
