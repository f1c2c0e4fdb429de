// SPDX-License-Identifier: MIT
/* The client that runs a module through libtcim, and must never notice lost memory. */
#include <tcim/tcim.h>
#include <zlib.h>

#include "soak.h"

#define HALF 4000
#define CODE_SIZE 8

/* y is x, followed by the weights. */
static const char header[] =
	"{'__metadata__':{'format':'m50','version':'1','target':'standin',"
	"'module':'{"
	"`inputs`:[{`name`:`x`,`dtype`:`U8`,`shape`:[4000]}],"
	"`outputs`:[{`name`:`y`,`dtype`:`U8`,`shape`:[8000]}],"
	"`scratch_size`:4000,`launches`:["
	"{`code`:[0,8],`args`:[[`scratch`,0],[`input`,0,0],4000]},"
	"{`code`:[0,8],`args`:[[`output`,0,4000],[`weights`,0],4000]},"
	"{`code`:[0,8],`args`:[[`output`,0,0],[`scratch`,0],4000]}]}'},"
	"'code':{'dtype':'U8','shape':[8],'data_offsets':[0,8]},"
	"'weights':{'dtype':'U8','shape':[4000],'data_offsets':[8,4008]},"
	"'crc32':{'dtype':'U8','shape':[4],'data_offsets':[4008,4012]}}";

static uint8_t image[2 * sizeof(header) + HALF + 64];

/* In the header, ' stands for a quote and ` for one within a string. */
static size_t build_module(uint64_t weights_seed)
{
	const uint8_t code[CODE_SIZE] = { 'M', '5', '0', 'S', 1, 0, OP_COPY };
	uint8_t *at = image + sizeof(uint64_t);
	uint64_t length;
	uint32_t crc;

	for (const char *c = header; *c; c++) {
		if (*c == '`')
			*at++ = '\\';
		*at++ = *c == '`' || *c == '\'' ? '"' : *c;
	}
	length = at - image - sizeof(length);
	memcpy(image, &length, sizeof(length));
	at = mempcpy(at, code, sizeof(code));
	pattern_fill(at, HALF, weights_seed);
	at += HALF;
	crc = crc32(0, image, at - image);
	return (uint8_t *)mempcpy(at, &crc, sizeof(crc)) - image;
}

static void must(enum tcim_status status)
{
	if (status == TCIM_ERR_FATAL)
		test_before_failing(-EIO);
	if (status)
		FAIL("%s: %s", tcim_status_name(status), tcim_last_error());
}

void library_client(struct role *role)
{
	uint64_t weights_seed = random_next(&role->random);
	struct tcim_device *device;
	struct tcim_stream *stream;
	struct tcim_module *module;
	uint8_t x[HALF], y[2 * HALF];

	must(tcim_device_open(role->chip, &device));
	must(tcim_stream_create(device, 0, CLIENT_TIMEOUT_MS * 1000, &stream));
	must(tcim_module_load_memory(device, image, build_module(weights_seed),
				     NULL, &module));
	must(tcim_module_set_stream(module, stream));
	for (;;) {
		uint64_t seed = random_next(&role->random);
		enum tcim_status status;

		usleep(below(role, 60000));
		pattern_fill(x, sizeof(x), seed);
		must(tcim_module_set_cores(module, below(role, 4)));
		must(tcim_module_set_input(module, "x", NULL, x, sizeof(x)));
		status = tcim_module_run(module, TCIM_RUN_WAIT);
		if (status == TCIM_TIMEOUT) {
			client_hung(role);
			continue;
		}
		must(status);
		must(tcim_module_get_output(module, "y", NULL, y, sizeof(y)));
		CHECK(pattern_matches(y, HALF, seed));
		CHECK(pattern_matches(y + HALF, HALF, weights_seed));
		soak->chips[role->chip].results[role->kind]++;
	}
}
