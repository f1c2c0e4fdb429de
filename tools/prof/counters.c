// SPDX-License-Identifier: MIT
/* Counter lanes, from sysfs and /proc. What cannot be read has no lane. */
#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record.h"

#define MAX_WATCHED 256
#define MAX_CLIENTS 256
#define MIB 1048576.0
#define RDMA "/sys/class/infiniband/*/ports/*/counters/"
#define RDMA_WORD 4
#define UNKNOWN (-1.0)

/* Two counts that only rise. */
struct pair {
	double first;
	double second;
};

struct watched {
	uint32_t pid; /* 0 for a free slot */
	double kib[MAX_CHIPS];
};

static struct watched watched[MAX_WATCHED];

/* Returns "" on failure. The text lasts until the next call. */
static const char *text_of(int fd)
{
	static char text[16384];
	ssize_t size = pread(fd, text, sizeof(text) - 1, 0);

	text[MAX(size, 0)] = '\0';
	return text;
}

static const char *slurp(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	const char *text = text_of(fd);

	if (fd >= 0)
		close(fd);
	return text;
}

/* For a file of every sample, which stays open: finding it costs more than reading. */
static const char *reread(const char *pattern)
{
	static struct lh_table *files;
	int *fd = table_find(files, pattern);
	const char *text;
	glob_t found;

	if (!fd) {
		fd = must(malloc(sizeof(*fd)));
		*fd = -1;
		table_add(&files, pattern, fd);
	}
	if (*fd < 0 && !glob(pattern, GLOB_NOSORT, NULL, &found)) {
		*fd = open(found.gl_pathv[0], O_RDONLY | O_CLOEXEC);
		globfree(&found);
	}
	text = text_of(*fd);
	if (!*text && *fd >= 0) {
		close(*fd);
		*fd = -1;
	}
	return text;
}

static double number_after(const char *text, const char *key)
{
	const char *at = strstr(text, key);
	double value;
	char *end;

	if (!at)
		return UNKNOWN;
	at += strlen(key);
	value = strtoll(at, &end, 10);
	return end == at ? UNKNOWN : value;
}

static double sum_files(const char *pattern)
{
	double sum = UNKNOWN;
	glob_t found;

	if (glob(pattern, GLOB_NOSORT, NULL, &found))
		return UNKNOWN;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		double value = number_after(slurp(found.gl_pathv[i]), "");

		if (value != UNKNOWN)
			sum = (sum == UNKNOWN ? 0 : sum) + value;
	}
	globfree(&found);
	return sum;
}

static void gauge(int chip, const char *name, int64_t time, const char *unit,
		  double value)
{
	write_counter(chip, name, time,
		      format("\"%s\":%.2f", unit, value).text);
}

static void rates(int chip, const char *name, int64_t from, int64_t to,
		  struct pair bytes)
{
	double seconds = (to - from) / 1e9;

	write_counter(chip, name, from,
		      format("\"in\":%.0f,\"out\":%.0f", bytes.first / seconds,
			     bytes.second / seconds)
			      .text);
}

static double chip_number(const struct chip *chip, const char *file)
{
	struct line path =
		format("/sys/bus/pci/devices/%s/%s", chip->location.bdf, file);

	return number_after(reread(path.text), "");
}

static void sample_core(struct chip *chip, int core, int64_t before,
			int64_t now)
{
	double busy =
		chip_number(chip, format("stats/core%d_busy_ns", core).text);
	double last = chip->busy_ns[core];

	/* The file is read a little after @now, which can give over 100%. */
	if (before && last != UNKNOWN && busy >= last)
		gauge(chip->index, format("Core %d utilisation", core).text,
		      before, "%",
		      MIN(100 * (busy - last) / (now - before), 100));
	chip->busy_ns[core] = busy;
}

static void sample_chip(struct chip *chip, int64_t before, int64_t now)
{
	double memory = chip_number(chip, "memory_used");
	double temperature = chip_number(chip, "hwmon/hwmon*/temp1_input");

	if (memory != UNKNOWN)
		gauge(chip->index, "Device memory", now, "MiB", memory / MIB);
	if (temperature != UNKNOWN)
		gauge(chip->index, "Temperature", now, "C", temperature / 1000);
	for (int core = 0; core < CORES; core++)
		sample_core(chip, core, before, now);
}

void counters_show_traffic(struct chip *chip, int64_t now)
{
	const uint64_t *bytes = chip->bytes;
	int64_t before = chip->bytes_from;

	chip->bytes_from = now;
	if (!before)
		return;
	rates(chip->index, "PCIe bytes/s", before, now,
	      (struct pair){ bytes[TO_CHIP], bytes[FROM_CHIP] });
	rates(chip->index, "Chip link bytes/s", before, now,
	      (struct pair){ bytes[LINK_RECEIVED], bytes[LINK_SENT] });
	memset(chip->bytes, 0, sizeof(chip->bytes));
}

void counters_watch(uint32_t pid)
{
	struct watched *room = NULL;

	for (int i = 0; i < MAX_WATCHED; i++) {
		if (watched[i].pid == pid)
			return;
		if (!room && !watched[i].pid)
			room = &watched[i];
	}
	if (room)
		*room = (struct watched){ .pid = pid };
}

/* Adds up @pid's clients, each once however many descriptors it has. */
static void measure_process(DIR *fds, uint32_t pid, const struct chip *chips,
			    int count, double *kib)
{
	double clients[MAX_CLIENTS];
	const struct dirent *entry;
	int known = 0;

	while (known < MAX_CLIENTS && (entry = readdir(fds))) {
		const char *info;
		int same = 0;

		if (!is_chip_node(fds, entry->d_name))
			continue;
		info = slurp(
			format("/proc/%u/fdinfo/%s", pid, entry->d_name).text);
		clients[known] = number_after(info, "drm-client-id:");
		while (same < known && clients[same] != clients[known])
			same++;
		if (same < known)
			continue;
		known++;
		for (int i = 0; i < count; i++)
			if (strstr(info, chips[i].location.bdf))
				kib[i] += MAX(number_after(info,
							   "drm-total-ddr:"),
					      0);
	}
}

static void sample_process(struct watched *process, const struct chip *chips,
			   int count, int64_t now)
{
	DIR *fds = opendir(format("/proc/%u/fd", process->pid).text);
	struct line name = format("Device memory of %u", process->pid);
	double kib[MAX_CHIPS] = { 0 };

	if (fds) {
		measure_process(fds, process->pid, chips, count, kib);
		closedir(fds);
	} else {
		process->pid = 0;
	}
	for (int i = 0; i < count; i++) {
		if (kib[i] != process->kib[i])
			gauge(i, name.text, now, "MiB", kib[i] / 1024);
		process->kib[i] = kib[i];
	}
}

/* Busy ticks, and all ticks. */
static struct pair read_cpu(void)
{
	enum { IDLE = 3, IOWAIT, FIELDS = 8 };
	char *at = strchr(reread("/proc/stat"), ' ');
	struct pair ticks = { 0 };

	for (int i = 0; at && i < FIELDS; i++) {
		double value = strtoull(at, &at, 10);

		ticks.first += i == IDLE || i == IOWAIT ? 0 : value;
		ticks.second += value;
	}
	return ticks;
}

static struct pair read_disk(void)
{
	const char *text = reread("/proc/vmstat");

	return (struct pair){ 1024 * number_after(text, "pgpgin "),
			      1024 * number_after(text, "pgpgout ") };
}

static struct pair read_network(void)
{
	enum { RECEIVED, SENT = 8 };
	FILE *file = fopen("/proc/net/dev", "re");
	struct pair bytes = { 0 };
	char line[512];

	if (!file)
		return (struct pair){ UNKNOWN, UNKNOWN };
	while (fgets(line, sizeof(line), file)) {
		char *at = strchr(line, ':');

		if (!at || strstr(line, " lo:"))
			continue;
		at++;
		for (int i = RECEIVED; i <= SENT; i++) {
			double value = strtoull(at, &at, 10);

			bytes.first += i == RECEIVED ? value : 0;
			bytes.second += i == SENT ? value : 0;
		}
	}
	fclose(file);
	return bytes;
}

static struct pair read_rdma(void)
{
	return (struct pair){ RDMA_WORD * sum_files(RDMA "port_rcv_data"),
			      RDMA_WORD * sum_files(RDMA "port_xmit_data") };
}

/* Returns false if there is no growth to tell, as after a counter's reset. */
static bool advance(struct pair *last, struct pair now, struct pair *growth)
{
	bool known = last->first >= 0 && last->second >= 0;

	*growth = (struct pair){ now.first - last->first,
				 now.second - last->second };
	*last = now;
	return known && growth->first >= 0 && growth->second >= 0;
}

static void sample_host(int64_t before, int64_t now)
{
	static struct {
		const char *name;
		struct pair (*read)(void);
		struct pair last;
	} traffic[] = {
		{ .name = "Disk bytes/s", .read = read_disk },
		{ .name = "Network bytes/s", .read = read_network },
		{ .name = "RDMA bytes/s", .read = read_rdma },
	};
	static struct pair cpu;
	const char *memory = reread("/proc/meminfo");
	double available = number_after(memory, "MemAvailable:");
	struct pair growth;

	if (available != UNKNOWN)
		gauge(HOST, "Memory", now, "MiB",
		      (number_after(memory, "MemTotal:") - available) / 1024);
	if (advance(&cpu, read_cpu(), &growth) && before && growth.second)
		gauge(HOST, "CPU", before, "%",
		      100 * growth.first / growth.second);
	for (size_t i = 0; i < ARRAY_SIZE(traffic); i++)
		if (advance(&traffic[i].last, traffic[i].read(), &growth) &&
		    before)
			rates(HOST, traffic[i].name, before, now, growth);
}

void counters_sample(struct chip *chips, int count, int64_t now)
{
	static int64_t before;

	sample_host(before, now);
	for (int i = 0; i < count; i++)
		sample_chip(&chips[i], before, now);
	for (int i = 0; i < MAX_WATCHED; i++)
		if (watched[i].pid)
			sample_process(&watched[i], chips, count, now);
	before = now;
}
