// SPDX-License-Identifier: MIT
/* m50-fault: makes the QEMU model misbehave, or prints its counters. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "qmp.h"

static const char usage[] =
	"Usage: m50-fault DEV COMMAND\n"
	"Inside m50-vm, make the model of chip DEV misbehave, or read its counters.\n"
	"\n"
	"  hang [--after N] [--core 0|1] [--tile 0..3] [--kernel first|last]\n"
	"                               hang once, after N more doorbell batches\n"
	"  ipu-hold [MASK], ipu-release tiles finish nothing until released\n"
	"  skew NS                      how far apart the tiles finish\n"
	"  reset-fail N [--upto LEVEL]  N IPU resets are never acknowledged\n"
	"  reset-useless N [--upto LEVEL]\n"
	"                               N IPU resets leave the IPU wedged\n"
	"  reset-needs-pause [MS]       only a second, paused reset cures a hang\n"
	"  reset-delay MS               resets take this much longer\n"
	"  reset-hold [LEVEL], reset-release\n"
	"                               resets do not end until released\n"
	"  reset-silent on|off          IPU resets work, but are not acknowledged\n"
	"  sleep                        sleep, as under the vendor's driver when idle\n"
	"  firmware-dead on|off|after-reset\n"
	"  dma-stuck [N] [--until stop|reset|release], dma-release\n"
	"                               N transfers make no progress\n"
	"  dma-abort [N]                N transfers end with an error\n"
	"  irq-drop [N]                 N interrupts are lost\n"
	"  irq-spurious [MASK]          send an interrupt on each vector\n"
	"  ipu-ones|link-ones|dma-ones [N]\n"
	"                               N reads of those registers give all ones\n"
	"  gone, back                   fall off the bus; return as after power-on\n"
	"  link-down|link-up|link-flap left|right [--lane 0..3]\n"
	"                               cut a chip link, restore it, or do both\n"
	"  aer correctable|nonfatal|fatal\n"
	"  surprise-down [N]            the port reports N link drops as Surprise Down\n"
	"  surprise-report              the port reports Surprise Down now\n"
	"  temperature MILLIDEGREES\n"
	"  clear                        disarm every fault and release every hold\n"
	"  stats [KEY]                  print the counters as JSON, or one of them\n"
	"  wait KEY MIN [--timeout MS]  wait for a counter (default: up to 30 s)\n"
	"\n"
	"The N of a fault that repeats may be 'always'. LEVEL is ipu, flr or full; a\n"
	"reset deeper than --upto ends the fault.\n"
	"M50_QMP names another QMP port or socket.\n"
	"Exit status: 0 done, 1 failed or timed out, 2 wrong usage.\n";

static int print_stats(int dev, int argc, char **argv)
{
	struct json_object *stats;

	if (argc > 1)
		return m50_fault_fail(EINVAL,
				      "stats takes at most one counter");
	if (argc) {
		int64_t value = m50_fault_counter(dev, argv[0]);

		if (value < 0)
			return (int)value;
		printf("%" PRId64 "\n", value);
		return 0;
	}
	stats = m50_fault_stats(dev);
	if (!stats)
		return -EIO;
	puts(json_object_to_json_string_ext(
		stats, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED));
	json_object_put(stats);
	return 0;
}

static int run(int argc, char **argv)
{
	int dev = 0;

	for (int i = 0; i < argc; i++) {
		if (!strcmp(argv[i], "--help") || !strcmp(argv[i], "-h")) {
			fputs(usage, stdout);
			return 0;
		}
		if (!strcmp(argv[i], "--version")) {
			puts("m50-fault " M50_VERSION);
			return 0;
		}
	}
	if (argc < 2)
		return m50_fault_fail(EINVAL,
				      "give a device number and a command");
	if (!*argv[0] || strlen(argv[0]) > 4 ||
	    argv[0][strspn(argv[0], "0123456789")])
		return m50_fault_fail(EINVAL, "'%s' is not a device number",
				      argv[0]);
	for (const char *digit = argv[0]; *digit; digit++)
		dev = 10 * dev + *digit - '0';

	if (!strcmp(argv[1], "stats"))
		return print_stats(dev, argc - 2, argv + 2);
	return m50_fault_argv(dev, argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
	int ret = run(argc - 1, argv + 1);

	if (!ret && fflush(stdout))
		ret = m50_fault_fail(EIO, "cannot write the output: %s",
				     strerror(errno));
	if (!ret)
		return 0;
	fprintf(stderr, "m50-fault: %s\n", m50_fault_error());
	if (ret != -EINVAL)
		return 1;
	fputs("Try 'm50-fault --help'.\n", stderr);
	return 2;
}
