// SPDX-License-Identifier: MIT
/* Writes and runs a module of format version 2. */
#include <json-c/json.h>
#include <zlib.h>

#include "staged.h"

#define KERNEL_SIZE 8
#define CODE_SIZE ((OP_RECV + 1) * KERNEL_SIZE)

/* In the JSON below, ' stands for ". */
#define LAUNCH "{'code':[%d,8],'args':["
#define SECTION "{'dtype':'U8','shape':[%d],'data_offsets':[%d,%d]}"

static char *finish(FILE *out, char **text)
{
	CHECK_OK(fclose(out));
	for (char *c = *text; (c = strchr(c, '\''));)
		*c = '"';
	return *text;
}

/* It receives into the upper half of its scratch memory, and sends the lower. */
static void print_stage(FILE *out, bool first, bool last)
{
	size_t size = STAGED_SIZE;
	char from[32] = "'input',0,0";

	fprintf(out,
		"{'scratch_size':%zu,'receive':[%zu,%zu],'send':[0,%zu],'launches':[",
		2 * size, size, size, size);
	if (!first) {
		snprintf(from, sizeof(from), "'scratch',%zu", size);
		fprintf(out, LAUNCH "[%s],0,%zu]},", OP_RECV * KERNEL_SIZE,
			from, size);
	}
	fprintf(out,
		LAUNCH
		"[%s],[%s],['weights',0],1,1,1,1,1,%d,0,0,0,0,0,1,0,0,0,0,0,0]}",
		OP_ADD * KERNEL_SIZE, last ? "'output',0,0" : "'scratch',0",
		from, STAGED_ELEMENTS);
	if (!last)
		fprintf(out, "," LAUNCH "['scratch',0],1,%zu]}",
			OP_SEND * KERNEL_SIZE, size);
	fputs(last ? "]}" : "]},", out);
}

static char *make_header(unsigned int stages)
{
	struct json_object *description;
	int at = CODE_SIZE;
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	CHECK(out);
	fprintf(out,
		"{'inputs':[{'name':'x','dtype':'F32','shape':[%d]}],"
		"'outputs':[{'name':'y','dtype':'F32','shape':[%d]}],'stages':[",
		STAGED_ELEMENTS, STAGED_ELEMENTS);
	for (unsigned int i = 0; i < stages; i++)
		print_stage(out, !i, i + 1 == stages);
	fputs("]}", out);
	description = json_object_new_string(finish(out, &text));
	free(text);

	out = open_memstream(&text, &size);
	CHECK(out);
	fprintf(out,
		"{'__metadata__':{'format':'m50','version':'2','target':'standin','module':%s},'code':" SECTION,
		json_object_to_json_string(description), at, 0, at);
	for (unsigned int i = 0; i < stages; i++, at += 4)
		fprintf(out, ",'weights%s%.0u':" SECTION, i ? "." : "", i, 4,
			at, at + 4);
	fprintf(out, ",'crc32':" SECTION "}", 4, at, at + 4);
	json_object_put(description);
	return finish(out, &text);
}

static void build(struct staged *staged)
{
	char *header = make_header(staged->stages);
	uint64_t length = strlen(header);
	uint32_t crc;
	uint8_t *at;

	staged->file_size = sizeof(length) + length + CODE_SIZE +
			    staged->stages * sizeof(float) + sizeof(crc);
	staged->file = malloc(staged->file_size);
	CHECK(staged->file);
	at = mempcpy(staged->file, &length, sizeof(length));
	at = mempcpy(at, header, length);
	for (int opcode = OP_NOP; opcode <= OP_RECV; opcode++)
		at = mempcpy(at,
			     (uint8_t[]){ 'M', '5', '0', 'S', 1, 0, opcode, 0 },
			     KERNEL_SIZE);
	for (unsigned int i = 1; i <= staged->stages; i++)
		at = mempcpy(at, &(float){ 1000 * i }, sizeof(float));
	crc = crc32_z(0, staged->file, at - staged->file);
	memcpy(at, &crc, sizeof(crc));
	free(header);
}

struct staged staged_open(struct staged staged)
{
	const char *chips = staged.chips ?: "0123";
	struct tcim_placement placement = { .devices = staged.devices,
					    .count = strlen(chips),
					    .flags = staged.flags };

	staged.stages = placement.count;
	for (unsigned int i = 0; i < staged.stages; i++) {
		need_chips(chips[i] - '0' + 1);
		if (!staged.devices[i])
			MUST(tcim_device_open(chips[i] - '0',
					      &staged.devices[i]));
	}
	build(&staged);
	MUST(tcim_stream_create(staged.devices[0], 0,
				1000ULL * (staged.timeout_ms ?: LONG_MS),
				&staged.stream));
	MUST(tcim_module_load_memory_on(&placement, staged.file,
					staged.file_size, &staged.options,
					&staged.module));
	MUST(tcim_module_set_stream(staged.module, staged.stream));
	return staged;
}

void staged_fill(float *x, int value)
{
	for (int i = 0; i < STAGED_ELEMENTS; i++)
		x[i] = (float)(value + i);
}

void staged_check(const struct staged *staged, const float *y, int value)
{
	int sum = 500 * (int)(staged->stages * (staged->stages + 1));

	for (int i = 0; i < STAGED_ELEMENTS; i++)
		if (y[i] != (float)(value + i + sum))
			FAIL("y[%d] is %g, not %d", i, y[i], value + i + sum);
}

enum tcim_status staged_start(const struct staged *staged, int value)
{
	float x[STAGED_ELEMENTS];

	staged_fill(x, value);
	MUST(tcim_module_set_input(staged->module, "x", NULL, x, sizeof(x)));
	return tcim_module_run(staged->module, 0);
}

enum tcim_status staged_result(const struct staged *staged, int value)
{
	float y[STAGED_ELEMENTS];
	enum tcim_status status =
		tcim_module_get_output(staged->module, "y", NULL, y, sizeof(y));

	if (!status)
		staged_check(staged, y, value);
	return status;
}

enum tcim_status staged_infer(const struct staged *staged, int value)
{
	return staged_start(staged, value) ?: staged_result(staged, value);
}

const char *staged_routes(const struct staged *staged)
{
	static struct tcim_route_choice choices[TCIM_MAX_ROUTE_CHOICES];
	static char routes[TCIM_MAX_CHIPS];
	unsigned int count = tcim_module_routes(staged->module, choices,
						ARRAY_SIZE(choices));

	memset(routes, '?', staged->stages);
	routes[staged->stages - 1] = '\0';
	for (unsigned int i = 0; i < count; i++)
		routes[choices[i].hop] = *tcim_route_name(choices[i].route);
	return routes;
}

void mend_link(int chip)
{
	fault(chip, "link-up right");
	CHECK_OK(sysfs_write(chip, "ctc/retrain", "1"));
	WAIT_UNTIL(sysfs_is(chip, "ctc/right_state", "up") &&
		   (!chip || sysfs_is(chip, "ctc/left_state", "up")));
}
