// SPDX-License-Identifier: MIT
/* The container of a module: header, sections and checksum. It is untrusted. */
#include <endian.h>
#include <inttypes.h>
#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "description.h"
#include "image.h"
#include "json.h"

#define LENGTH_SIZE sizeof(uint64_t)
#define REMEDY "copy or import the module again"

static size_t section_pieces(const struct section *section)
{
	return (section->size + PIECE_SIZE - 1) / PIECE_SIZE;
}

size_t section_piece_size(const struct section *section, uint64_t offset)
{
	return section->size - offset < PIECE_SIZE ? section->size - offset :
						     PIECE_SIZE;
}

bool section_equal(const struct section *a, const struct section *b)
{
	return a->size == b->size &&
	       (!a->size || !memcmp(a->piece_crcs, b->piece_crcs,
				    section_pieces(a) * sizeof(uint32_t)));
}

/* No word is defined yet, so any is unknown. */
static enum tcim_status check_requires(struct json_object *list)
{
	const char *word = json_text(list);

	if (list && (!json_object_is_type(list, json_type_string) ||
		     (!*word && json_object_get_string_len(list))))
		return fail_malformed("requires must be a string of words");
	word += strspn(word, " ");
	if (*word)
		return fail(
			TCIM_UNSUPPORTED,
			"it requires '%.*s', which this library lacks; use a newer libtcim",
			(int)strcspn(word, " "), word);
	return TCIM_OK;
}

static enum tcim_status check_metadata(struct json_object *metadata)
{
	const char *version = json_text(json_member(metadata, "version"));
	const char *target = json_text(json_member(metadata, "target"));

	if (strcmp(json_text(json_member(metadata, "format")), "m50") != 0)
		return fail(
			TCIM_UNSUPPORTED,
			"not a .m50 module, as its format is not 'm50'; make one with m50-import");
	if (strcmp(version, "1") != 0 && strcmp(version, "2") != 0)
		return fail(
			TCIM_UNSUPPORTED,
			"its format version is '%.32s', but this library reads versions 1 and 2",
			version);
	if (strcmp(target, "standin") != 0)
		return fail(
			TCIM_UNSUPPORTED,
			"its target is '%.32s', but this library knows only 'standin'",
			target);
	return check_requires(json_member(metadata, "requires"));
}

/* The section must start @*end bytes into the data. Moves @*end past it. */
static enum tcim_status parse_section(struct json_object *json, uint64_t limit,
				      uint64_t *end, uint64_t *size)
{
	struct json_object *range = json_member(json, "data_offsets");
	struct json_object *shape = json_member(json, "shape");
	enum tcim_status status;
	unsigned int length;

	if (strcmp(json_text(json_member(json, "dtype")), "U8") != 0)
		return fail_malformed("it is missing, or its dtype is not U8");
	status = json_list(shape, "shape", 1, 1, &length);
	if (!status)
		status = json_number(json_object_array_get_idx(shape, 0),
				     "its size", limit, size);
	if (!status)
		status = json_list(range, "data_offsets", 2, 2, &length);
	if (status)
		return status;

	for (unsigned int i = 0; i < 2; i++) {
		uint64_t offset;

		status = json_number(json_object_array_get_idx(range, i),
				     "an offset", INT64_MAX - 1, &offset);
		if (status)
			return status;
		if (offset != *end + i * *size)
			return fail_malformed(
				"data_offsets leave a gap, overlap or differ from its shape");
	}
	*end += *size;
	return TCIM_OK;
}

static enum tcim_status place_section(struct json_object *header,
				      const char *name, uint64_t limit,
				      uint64_t start, uint64_t *end,
				      struct section *section)
{
	enum tcim_status status;

	section->offset = start + *end;
	status = parse_section(json_member(header, name), limit, end,
			       &section->size);
	return status ?
		       fail(status, "section %s: %s", name, tcim_last_error()) :
		       TCIM_OK;
}

/* Moves @*end to where crc32 says that it starts, if that is further on. */
static void skip_unknown(struct json_object *header, uint64_t start,
			 uint64_t *end, struct section *unknown)
{
	struct json_object *range =
		json_member(json_member(header, "crc32"), "data_offsets");
	int64_t crc_at = 0;

	if (json_object_is_type(range, json_type_array))
		crc_at = json_object_get_int64(
			json_object_array_get_idx(range, 0));
	unknown->offset = start + *end;
	unknown->size = crc_at > (int64_t)*end ? crc_at - *end : 0;
	*end += unknown->size;
}

/* Version 2 has two or more stages, and a section of weights for each. */
static enum tcim_status parse_sections(struct image *image,
				       struct json_object *header,
				       uint64_t start, bool staged)
{
	char name[24] = "weights";
	enum tcim_status status;
	struct section crc;
	uint64_t end = 0;

	status = place_section(header, "code", MAX_CODE_SECTION, start, &end,
			       &image->code);
	while (!status) {
		if (image->num_stages == TCIM_MAX_CHIPS)
			return fail_malformed("it has more than %u stages",
					      TCIM_MAX_CHIPS);
		status = place_section(
			header, name, MAX_REGION_SIZE, start, &end,
			&image->stages[image->num_stages++].weights);
		snprintf(name, sizeof(name), "weights.%u", image->num_stages);
		if (!staged ||
		    (image->num_stages > 1 && !json_member(header, name)))
			break;
	}
	if (status)
		return status;
	skip_unknown(header, start, &end, &image->unknown);
	status = place_section(header, "crc32", sizeof(image->crc), start, &end,
			       &crc);
	if (status)
		return status;
	if (crc.size != sizeof(image->crc))
		return fail_malformed("section crc32 must have 4 bytes");
	if (start + end != image->source.size)
		return fail_malformed(
			"%s: it has %" PRIu64 " bytes and should have %" PRIu64
			"; " REMEDY,
			start + end > image->source.size ? "truncated" :
							   "too long",
			image->source.size, start + end);
	return TCIM_OK;
}

static enum tcim_status parse_header(struct image *image, const char *text,
				     size_t size)
{
	struct json_object *header, *metadata, *description = NULL;
	enum tcim_status status;

	status = json_parse(text, size, "the header", &header);
	if (status)
		return status;
	metadata = json_member(header, "__metadata__");
	text = json_text(json_member(metadata, "module"));

	image->model_version =
		strdup(json_text(json_member(metadata, "model_version")));
	image->custom_msg =
		strdup(json_text(json_member(metadata, "custom_msg")));

	status = check_metadata(metadata);
	if (!status && !(image->model_version && image->custom_msg))
		status = fail_no_memory();
	if (!status)
		status = parse_sections(
			image, header, LENGTH_SIZE + size,
			*json_text(json_member(metadata, "version")) == '2');
	if (!status)
		status = json_parse(text, strlen(text), "the description",
				    &description);
	if (!status)
		status = description_parse(image, description);
	json_object_put(description);
	json_object_put(header);
	return status;
}

static enum tcim_status read_header_size(const struct source *source,
					 uint64_t *size)
{
	char start[LENGTH_SIZE + 1];
	enum tcim_status status;

	if (source->size < sizeof(start))
		return fail_malformed("truncated: it has only %" PRIu64
				      " bytes; " REMEDY,
				      source->size);
	status = source_read(source, 0, start, sizeof(start));
	if (status)
		return status;
	if (start[LENGTH_SIZE] != '{')
		return fail(
			TCIM_UNSUPPORTED,
			"not a .m50 module (the vendor's .hmm format is closed, and cannot be loaded); make one from ONNX with m50-import");

	memcpy(size, start, LENGTH_SIZE);
	*size = le64toh(*size);
	if (*size > MAX_HEADER)
		return fail_malformed("its header claims %" PRIu64
				      " bytes, but the limit is %u",
				      *size, MAX_HEADER);
	if (*size > source->size - LENGTH_SIZE)
		return fail_malformed("truncated within its header; " REMEDY);
	return TCIM_OK;
}

/* Adds the section to the image's checksum, and keeps that of each piece. */
static enum tcim_status sum_section(struct image *image,
				    struct section *section, void *piece)
{
	if (!section->size)
		return TCIM_OK;
	section->piece_crcs = calloc(section_pieces(section), sizeof(uint32_t));
	if (!section->piece_crcs)
		return fail_no_memory();

	for (uint64_t at = 0; at < section->size; at += PIECE_SIZE) {
		size_t size = section_piece_size(section, at);
		enum tcim_status status;
		uint32_t crc;

		status = source_read(&image->source, section->offset + at,
				     piece, size);
		if (status)
			return status;
		crc = crc32_z(0, piece, size);
		section->piece_crcs[at / PIECE_SIZE] = crc;
		image->crc = crc32_combine(image->crc, crc, (z_off_t)size);
	}
	return TCIM_OK;
}

static enum tcim_status image_read(struct image *image, char *piece)
{
	const struct source *source = &image->source;
	enum tcim_status status;
	uint32_t stored;
	uint64_t size;

	_Static_assert(LENGTH_SIZE + MAX_HEADER <= PIECE_SIZE,
		       "the header is read as one piece");
	status = read_header_size(source, &size);
	if (status)
		return status;
	status = source_read(source, 0, piece, LENGTH_SIZE + size);
	if (status)
		return status;
	image->crc = crc32_z(0, (void *)piece, LENGTH_SIZE + size);

	status = parse_header(image, piece + LENGTH_SIZE, size);
	if (!status)
		status = sum_section(image, &image->code, piece);
	for (unsigned int i = 0; !status && i < image->num_stages; i++)
		status = sum_section(image, &image->stages[i].weights, piece);
	if (!status)
		status = sum_section(image, &image->unknown, piece);
	if (!status)
		status = source_read(source, source->size - sizeof(stored),
				     &stored, sizeof(stored));
	if (!status && le32toh(stored) != image->crc)
		return fail_malformed(
			"corrupt: its checksum is wrong; " REMEDY);
	return status;
}

enum tcim_status image_open(struct source *source, struct image **imagep)
{
	struct image *image = calloc(1, sizeof(*image));
	enum tcim_status status;
	char *piece;

	if (!image) {
		source_close(source);
		return fail_no_memory();
	}
	image->refs = 1;
	image->source = *source;

	piece = malloc(source->size < PIECE_SIZE ? source->size + 1 :
						   PIECE_SIZE);
	status = piece ? image_read(image, piece) : fail_no_memory();
	free(piece);
	if (status) {
		set_message("%s: %s", source->name, tcim_last_error());
		image_put(image);
		return status;
	}
	*imagep = image;
	return TCIM_OK;
}

struct image *image_get(struct image *image)
{
	ref_get(&image->refs);
	return image;
}

void image_put(struct image *image)
{
	if (!image || !ref_put(&image->refs))
		return;
	description_free(image);
	free(image->model_version);
	free(image->custom_msg);
	free(image->code.piece_crcs);
	free(image->unknown.piece_crcs);
	for (unsigned int i = 0; i < image->num_stages; i++)
		free(image->stages[i].weights.piece_crcs);
	source_close(&image->source);
	free(image);
}
