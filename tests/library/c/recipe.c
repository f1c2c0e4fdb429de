// SPDX-License-Identifier: MIT
/* Writes the tests' modules: see Documentation/module-format.rst and standin.rst. */
#include <fcntl.h>
#include <inttypes.h>
#include <json-c/json.h>
#include <sys/mman.h>
#include <zlib.h>

#include "app.h"

#define KERNEL_SIZE 8
#define CODE_SIZE ((OP_ADD + 1) * KERNEL_SIZE)

/* In the JSON below, ' stands for ". */
#define X "['input',0,0]"
#define SUM "['input',1,0]"
#define Y "['output',0,0]"
#define SCRATCH "['scratch',0]"
#define TENSOR "'dtype':'F32','shape':[%d]"
#define LAUNCH "{'code':[%d,8],'args':["

static void add(FILE *out, const char *to, const char *a, const char *b)
{
	fprintf(out, LAUNCH "%s,%s,%s,1,1,1,1,1,%d,0,0,0,0,0,1,0,0,0,0,0,1]}",
		OP_ADD * KERNEL_SIZE, to, a, b, ELEMENTS);
}

static void print_launches(FILE *out, const struct recipe *recipe)
{
	char weights[48];

	for (unsigned int i = 0; i < recipe->delays; i++)
		fprintf(out, LAUNCH "%d]},", OP_DELAY * KERNEL_SIZE,
			DELAY_MS * 1000);
	if (recipe->stateful) {
		add(out, SCRATCH, X, SUM);
		fprintf(out, "," LAUNCH SUM "," SCRATCH ",%zu]},",
			OP_COPY * KERNEL_SIZE, TENSOR_SIZE);
	}
	snprintf(weights, sizeof(weights), "['weights',%zu]", recipe->padding);
	add(out, Y, recipe->stateful ? SUM : X, weights);
	if (recipe->hangs)
		fprintf(out, "," LAUNCH "]}", OP_HANG * KERNEL_SIZE);
}

static char *requote(char *text)
{
	for (char *c = text; (c = strchr(c, '\''));)
		*c = '"';
	return text;
}

/* Returns the description as a JSON string. */
static struct json_object *describe(const struct recipe *recipe)
{
	struct json_object *string;
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	CHECK(out);
	fprintf(out, "{'inputs':[{'name':'x'," TENSOR "}", ELEMENTS);
	if (recipe->stateful)
		fprintf(out, ",{'name':'sum','state':true," TENSOR "}",
			ELEMENTS);
	fprintf(out, "],'outputs':[{'name':'y'," TENSOR "}],", ELEMENTS);
	fprintf(out, "'scratch_size':%" PRIu64 ",'launches':[",
		TENSOR_SIZE + recipe->scratch);
	print_launches(out, recipe);
	fputs("]}", out);
	CHECK_OK(fclose(out));
	string = json_object_new_string(requote(text));
	free(text);
	return string;
}

static char *make_header(const struct recipe *recipe)
{
	size_t weights = recipe->padding + TENSOR_SIZE;
	struct json_object *description = describe(recipe);
	size_t end = CODE_SIZE + weights;
	char *text;

	CHECK_SYS(asprintf(
		&text,
		"{'__metadata__':{'format':'m50','version':'1','target':'standin','module':%s},"
		"'code':{'dtype':'U8','shape':[%d],'data_offsets':[0,%d]},"
		"'weights':{'dtype':'U8','shape':[%zu],'data_offsets':[%d,%zu]},"
		"'crc32':{'dtype':'U8','shape':[4],'data_offsets':[%zu,%zu]}}",
		json_object_to_json_string(description), CODE_SIZE, CODE_SIZE,
		weights, CODE_SIZE, end, end, end + 4));
	json_object_put(description);
	return requote(text);
}

uint8_t *recipe_build(const struct recipe *recipe, size_t *size)
{
	char *header = make_header(recipe);
	uint64_t length = strlen(header);
	uint8_t *file, *at;
	uint32_t crc;

	*size = sizeof(length) + length + CODE_SIZE + recipe->padding +
		TENSOR_SIZE + sizeof(crc);
	file = mmap(NULL, *size, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(file != MAP_FAILED);

	at = mempcpy(file, &length, sizeof(length));
	at = mempcpy(at, header, length);
	for (int opcode = OP_NOP; opcode <= OP_ADD; opcode++)
		at = mempcpy(at,
			     (uint8_t[]){ 'M', '5', '0', 'S', 1, 0, opcode, 0 },
			     KERNEL_SIZE);
	at += recipe->padding;
	for (unsigned int i = 0; i < ELEMENTS; i++)
		at = mempcpy(at, &(float){ recipe->seed + i }, sizeof(float));
	crc = crc32_z(0, file, at - file);
	memcpy(at, &crc, sizeof(crc));
	free(header);
	return file;
}

void recipe_save(const struct recipe *recipe, const char *path)
{
	int fd = CHECK_SYS(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644));
	size_t size;
	uint8_t *file = recipe_build(recipe, &size);

	CHECK_EQ(write(fd, file, size), size);
	close(fd);
	munmap(file, size);
}
