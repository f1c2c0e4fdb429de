// SPDX-License-Identifier: MIT
/* Reading and writing NumPy's .npy files. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "npy.h"

#define MAGIC "\x93NUMPY"
#define MAGIC_SIZE (sizeof(MAGIC) - 1)
#define ZIP_MAGIC "PK"
#define HEADER_ALIGN 64
#define WORD_SIZE 32

#define refuse(error, ...) (snprintf(error, NPY_ERROR_SIZE, __VA_ARGS__), false)

struct type {
	const char *code;
	int dtype; /* -1 for those that are only refused by name */
	const char *name;
};

static const struct type types[] = {
	{ "i1", TCIM_INT8, "int8" },
	{ "u1", TCIM_UINT8, "uint8" },
	{ "i2", TCIM_INT16, "int16" },
	{ "u2", TCIM_UINT16, "uint16" },
	{ "i4", TCIM_INT32, "int32" },
	{ "u4", TCIM_UINT32, "uint32" },
	{ "f2", TCIM_FLOAT16, "float16" },
	{ "f4", TCIM_FLOAT32, "float32" },
	{ "f8", -1, "float64" },
	{ "i8", -1, "int64" },
	{ "u8", -1, "uint64" },
	{ "b1", -1, "bool" },
	{ "c8", -1, "complex64" },
	{ "c16", -1, "complex128" },
	{ "O", -1, "object" },
	{ 0 },
};

/* The header is the text of a Python dictionary. */
struct header {
	const char *at;
	char descr[WORD_SIZE];
	bool structured;
	bool fortran;
	unsigned int rank; /* which may be more than the shape holds */
	uint64_t shape[NPY_MAX_RANK];
};

static bool take(struct header *header, const char *token)
{
	header->at += strspn(header->at, " \t\r\n");
	if (strncmp(header->at, token, strlen(token)) != 0)
		return false;
	header->at += strlen(token);
	return true;
}

static bool take_string(struct header *header, char text[WORD_SIZE])
{
	const char *end;

	if (!take(header, "'") && !take(header, "\""))
		return false;
	end = strchr(header->at, header->at[-1]);
	if (!end || end - header->at >= WORD_SIZE)
		return false;
	for (; header->at < end; header->at++)
		*text++ = isprint((unsigned char)*header->at) ? *header->at :
								'?';
	*text = '\0';
	header->at++;
	return true;
}

static bool take_shape(struct header *header)
{
	if (!take(header, "("))
		return false;
	for (header->rank = 0; !take(header, ")");) {
		uint64_t size;
		char *end;

		if (!isdigit((unsigned char)*header->at))
			return false;
		size = strtoull(header->at, &end, 10);
		header->at = end + (*end == 'L'); /* as Python 2 wrote it */
		if (header->rank < NPY_MAX_RANK)
			header->shape[header->rank] = size;
		header->rank++;
		if (!take(header, ","))
			return take(header, ")");
	}
	return true;
}

static bool take_dictionary(struct header *header)
{
	enum { DESCR = 1, ORDER = 2, SHAPE = 4 };
	unsigned int seen = 0;

	if (!take(header, "{"))
		return false;
	while (!take(header, "}")) {
		char key[WORD_SIZE];
		bool ok = false;

		if (!take_string(header, key) || !take(header, ":"))
			return false;
		if (!strcmp(key, "descr")) {
			header->structured = take(header, "[");
			ok = !header->structured &&
			     take_string(header, header->descr);
			seen |= DESCR;
		} else if (!strcmp(key, "fortran_order")) {
			header->fortran = take(header, "True");
			ok = header->fortran || take(header, "False");
			seen |= ORDER;
		} else if (!strcmp(key, "shape")) {
			ok = take_shape(header);
			seen |= SHAPE;
		}
		if (!ok || (!take(header, ",") && *header->at != '}'))
			return false;
	}
	return seen == (DESCR | ORDER | SHAPE) && take(header, "") &&
	       !*header->at;
}

static bool read_bytes(FILE *file, void *data, size_t size, char *error)
{
	if (fread(data, 1, size, file) == size)
		return true;
	if (ferror(file))
		return refuse(error, "cannot read it: %s", strerror(errno));
	return refuse(error, "truncated: it ends too early; save it again");
}

static bool read_header(FILE *file, struct header *header, char *error)
{
	unsigned char start[MAGIC_SIZE + 2] = { 0 }, field[4] = { 0 };
	bool whole = read_bytes(file, start, sizeof(start), error);
	unsigned int version = start[MAGIC_SIZE];
	char text[NPY_MAX_HEADER + 1];
	uint32_t size = 0;

	if (ferror(file))
		return false;
	if (!memcmp(start, ZIP_MAGIC, strlen(ZIP_MAGIC)))
		return refuse(
			error,
			"a .npz or other zip archive; save one array with numpy.save");
	if (memcmp(start, MAGIC, MAGIC_SIZE) != 0)
		return refuse(
			error,
			"not a .npy file; save the array with numpy.save");
	if (!whole)
		return false;
	if (version < 1 || version > 3 || start[MAGIC_SIZE + 1])
		return refuse(error,
			      ".npy version %u.%u is not 1.0, 2.0 or 3.0",
			      version, start[MAGIC_SIZE + 1]);

	if (!read_bytes(file, field, version == 1 ? 2 : 4, error))
		return false;
	for (int i = 3; i >= 0; i--)
		size = size << 8 | field[i];
	if (size > NPY_MAX_HEADER)
		return refuse(error,
			      "its header has %u bytes, but the limit is %u",
			      size, NPY_MAX_HEADER);
	if (!read_bytes(file, text, size, error))
		return false;

	text[size] = '\0';
	header->at = text;
	whole = strlen(text) == size && take_dictionary(header);
	header->at = NULL;
	if (header->structured)
		return refuse(
			error,
			"a structured array; save one field as a plain array");
	return whole || refuse(error, "its header is corrupt; save it again");
}

static bool describe(const struct header *header, struct npy_array *array,
		     char *error)
{
	const char *code = header->descr + !!*header->descr;
	const struct type *type = types;

	while (type->code && strcmp(type->code, code) != 0)
		type++;
	if (!type->code || type->dtype < 0)
		return refuse(
			error,
			"its type is %s, which no module takes; convert it with astype, such as astype('float32')",
			type->code ? type->name : header->descr);
	array->dtype = type->dtype;
	if (!strchr(tcim_dtype_size(array->dtype) > 1 ? "<>" : "<>|=",
		    *header->descr))
		return refuse(error, "its type '%s' has no byte order",
			      header->descr);

	if (header->rank > NPY_MAX_RANK)
		return refuse(error,
			      "it has %u dimensions, but the limit is %u",
			      header->rank, NPY_MAX_RANK);
	array->rank = header->rank;
	memcpy(array->shape, header->shape, sizeof(array->shape));
	return npy_measure(array) ||
	       refuse(error, "it is larger than the limit of %llu GiB",
		      NPY_MAX_SIZE >> 30);
}

/* Spares allocating what a short file only claims to hold. */
static bool may_hold(FILE *file, size_t size)
{
	off_t here = ftello(file), end;

	if (here < 0 || fseeko(file, 0, SEEK_END))
		return true;
	end = ftello(file);
	return !fseeko(file, here, SEEK_SET) && end >= here &&
	       (uint64_t)(end - here) >= size;
}

static void swap_bytes(struct npy_array *array)
{
	size_t width = tcim_dtype_size(array->dtype);

	for (size_t at = 0; at < array->size; at += width) {
		char *low = array->data + at, *high = low + width - 1;

		for (; low < high; low++, high--) {
			char byte = *low;

			*low = *high;
			*high = byte;
		}
	}
}

static bool from_fortran_order(struct npy_array *array)
{
	uint64_t index[NPY_MAX_RANK] = { 0 }, stride[NPY_MAX_RANK];
	size_t width = tcim_dtype_size(array->dtype), from = 0;
	char *data = malloc(array->size + 1);

	if (!data)
		return false;
	for (unsigned int i = 0; i < array->rank; i++)
		stride[i] = i ? stride[i - 1] * array->shape[i - 1] : width;

	for (size_t to = 0; to < array->size; to += width) {
		memcpy(data + to, array->data + from, width);
		for (unsigned int i = array->rank; i--;) {
			from += stride[i];
			if (++index[i] < array->shape[i])
				break;
			from -= stride[i] * array->shape[i];
			index[i] = 0;
		}
	}
	free(array->data);
	array->data = data;
	return true;
}

static bool read_data(FILE *file, const struct header *header,
		      struct npy_array *array, char *error)
{
	if (!may_hold(file, array->size))
		return refuse(
			error,
			"truncated: its shape needs %zu bytes of data; save it again",
			array->size);
	array->data = malloc(array->size + 1);
	if (!array->data)
		return refuse(error, "out of memory");
	if (!read_bytes(file, array->data, array->size, error))
		return false;
	if (fgetc(file) != EOF)
		return refuse(
			error,
			"more data follows the array; save one array to a file");

	if (*header->descr == '>')
		swap_bytes(array);
	return !header->fortran || from_fortran_order(array) ||
	       refuse(error, "out of memory");
}

bool npy_read(FILE *file, struct npy_array *array, char error[NPY_ERROR_SIZE])
{
	struct header header = { 0 };

	*array = (struct npy_array){ 0 };
	if (read_header(file, &header, error) &&
	    describe(&header, array, error) &&
	    read_data(file, &header, array, error))
		return true;
	free(array->data);
	array->data = NULL;
	return false;
}

bool npy_measure(struct npy_array *array)
{
	uint64_t size = tcim_dtype_size(array->dtype);

	/* Saturate, since a later size may still be 0. */
	for (unsigned int i = 0; i < array->rank; i++)
		if (__builtin_mul_overflow(size, array->shape[i], &size))
			size = UINT64_MAX;
	array->size = size;
	return size <= NPY_MAX_SIZE && size < SIZE_MAX;
}

const char *npy_shape_text(const uint64_t *shape, unsigned int rank,
			   char text[NPY_SHAPE_TEXT_SIZE])
{
	char *end = text + sprintf(text, "(");

	for (unsigned int i = 0; i < rank; i++)
		end += sprintf(end, "%s%" PRIu64, i ? ", " : "", shape[i]);
	sprintf(end, rank == 1 ? ",)" : ")");
	return text;
}

bool npy_write(FILE *file, const struct npy_array *array)
{
	char shape[NPY_SHAPE_TEXT_SIZE], text[NPY_SHAPE_TEXT_SIZE + 64];
	const int start = MAGIC_SIZE + 4;
	const struct type *type = types;
	int size;

	while (type->dtype != (int)array->dtype)
		type++;
	size = snprintf(
		text, sizeof(text),
		"{'descr': '%c%s', 'fortran_order': False, 'shape': %s, }",
		tcim_dtype_size(array->dtype) > 1 ? '<' : '|', type->code,
		npy_shape_text(array->shape, array->rank, shape));
	/* Spaces and a newline bring the data to its alignment. */
	size += HEADER_ALIGN - (start + size) % HEADER_ALIGN;

	return fprintf(file, MAGIC "%c%c%c%c%-*s\n", 1, 0, size & 0xff,
		       size >> 8, size - 1, text) > 0 &&
	       fwrite(array->data, 1, array->size, file) == array->size;
}
