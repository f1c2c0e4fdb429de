// SPDX-License-Identifier: MIT
/* Writes a .tar.gz of small files, in memory. */
#include <stdlib.h>
#include <string.h>
#include <tar.h>
#include <time.h>
#include <zlib.h>

#include "smi.h"

#define BLOCK 512
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define MEMORY_LEVEL 8

/* POSIX's ustar header. Numbers are octal text. */
struct header {
	char name[100], mode[8], uid[8], gid[8], size[12], mtime[12];
	char checksum[8], type, link[100], magic[TMAGLEN], version[TVERSLEN];
	char rest[247];
};

_Static_assert(sizeof(struct header) == BLOCK, "a header fills one block");

static const char zeros[2 * BLOCK];

static void put_octal(char *field, size_t size, uint64_t value)
{
	for (field[--size] = '\0'; size--; value >>= 3)
		field[size] = '0' + (value & 7);
}

void tar_add(FILE *tar, const char *name, const struct document *document)
{
	struct header header = { .type = REGTYPE, .magic = TMAGIC };
	unsigned int sum = 0;

	snprintf(header.name, sizeof(header.name), "%s", name);
	put_octal(header.mode, sizeof(header.mode), 0644);
	put_octal(header.uid, sizeof(header.uid), 0);
	put_octal(header.gid, sizeof(header.gid), 0);
	put_octal(header.size, sizeof(header.size), document->size);
	put_octal(header.mtime, sizeof(header.mtime), time(NULL));
	memset(header.version, '0', sizeof(header.version));
	memset(header.checksum, ' ', sizeof(header.checksum));
	for (size_t i = 0; i < sizeof(header); i++)
		sum += ((unsigned char *)&header)[i];
	put_octal(header.checksum, sizeof(header.checksum) - 1, sum);

	fwrite(&header, sizeof(header), 1, tar);
	fwrite(document->data, 1, document->size, tar);
	fwrite(zeros, 1, -document->size % BLOCK, tar);
}

/* Given the room of deflateBound(), zlib can fail only for lack of memory. */
void tar_finish(struct document *tar)
{
	z_stream stream = { 0 };
	char *packed;

	fwrite(zeros, 1, sizeof(zeros), tar->out);
	document_close(tar);

	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
			 GZIP_WINDOW_BITS, MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		must(NULL);
	stream.next_in = (Bytef *)tar->data;
	stream.avail_in = tar->size;
	stream.avail_out = deflateBound(&stream, tar->size);
	packed = must(malloc(stream.avail_out));
	stream.next_out = (Bytef *)packed;
	if (deflate(&stream, Z_FINISH) != Z_STREAM_END)
		must(NULL);

	free(tar->data);
	tar->data = packed;
	tar->size = stream.total_out;
	deflateEnd(&stream);
}
