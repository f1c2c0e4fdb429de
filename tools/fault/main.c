// SPDX-License-Identifier: MIT
/* m50-fault: makes the QEMU model misbehave, or prints its counters. */
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../common/common.h"
#include "qmp.h"

static const char usage[] =
	"Usage: m50-fault DEV COMMAND\n"
	"Inside m50-vm, make the model of chip DEV misbehave, or read its counters.\n"
	"DEV is its number or its PCI address.\n"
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
	"  sysdma-stuck [N] [--until stop|reset|release], sysdma-abort [N]\n"
	"                               the same for system DMA\n"
	"  sysdma-dead absent|frozen|hollow|off\n"
	"                               it reads all ones, never ends, or copies nothing\n"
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

/* Looks below a @bus of QEMU's query-pci for the model at @address. Returns its number, or -1. */
static int find_on_bus(struct json_object *bus, const char *address)
{
	struct json_object *devices = json_object_object_get(bus, "devices");
	int dev = -1;

	for (size_t i = 0;
	     devices && dev < 0 && i < json_object_array_length(devices); i++) {
		struct json_object *device =
			json_object_array_get_idx(devices, i);
		const char *id = json_object_get_string(
			json_object_object_get(device, "qdev_id"));
		char bdf[32];

		snprintf(bdf, sizeof(bdf), "0000:%02x:%02x.%x",
			 json_object_get_int(
				 json_object_object_get(device, "bus")),
			 json_object_get_int(
				 json_object_object_get(device, "slot")),
			 json_object_get_int(
				 json_object_object_get(device, "function")));
		if (id && !fnmatch("m50-[0-9]*", id, 0) &&
		    pci_address_matches(address, bdf))
			return (int)strtol(strchr(id, '-') + 1, NULL, 10);
		dev = find_on_bus(json_object_object_get(device, "pci_bridge"),
				  address);
	}
	return dev;
}

/* Returns the model's number, or a negative errno. */
static int find_device(const char *name)
{
	struct json_object *buses;
	int dev;

	if (*name && strlen(name) <= 4 && !name[strspn(name, "0123456789")])
		return (int)strtol(name, NULL, 10);
	if (!is_pci_address(name))
		return m50_fault_fail(
			EINVAL, "'%s' is not a device number or a PCI address",
			name);

	buses = m50_qmp("query-pci", NULL);
	if (!buses)
		return -EIO;
	dev = find_on_bus(json_object_array_get_idx(buses, 0), name);
	json_object_put(buses);
	return dev < 0 ? m50_fault_fail(ENODEV, "no chip is at %s", name) : dev;
}

static int run(int argc, char **argv)
{
	int dev;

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
	dev = find_device(argv[0]);
	if (dev < 0)
		return dev;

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
