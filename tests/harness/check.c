// SPDX-License-Identifier: MIT
/* Failures, TAP comments and test data. */
#include <stdarg.h>
#include <sys/param.h>
#include <time.h>

#include "harness.h"

static __thread char doing[160];
void (*test_before_failing)(long long value);

void note(const char *fmt, ...)
{
	char text[1024];
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(text, sizeof(text), fmt, ap);
	va_end(ap);
	dprintf(STDOUT_FILENO, "# %s\n", text);
}

void context(const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(doing, sizeof(doing), fmt, ap);
	va_end(ap);
}

void test_fail(const char *file, int line, const char *fmt, ...)
{
	char text[768];
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(text, sizeof(text), fmt, ap);
	va_end(ap);
	note("%s:%d: %s%s%s", file, line, doing, *doing ? ": " : "", text);
	_exit(EXIT_FAILURE);
}

static const char *errno_name(long long value)
{
	return (value < 0 && value > -4096 ? strerrorname_np(-value) : NULL) ?:
									       "";
}

void test_fail_op(const char *file, int line, const char *text, long long a,
		  long long b)
{
	if (test_before_failing)
		test_before_failing(a);
	test_fail(file, line, "not: %s (left %lld %s, right %lld %s)", text, a,
		  errno_name(a), b, errno_name(b));
}

long test_check_sys(const char *file, int line, const char *text, long value)
{
	if (value < 0)
		test_fail(file, line, "%s: %s", text, strerror(errno));
	return value;
}

void skip(const char *why)
{
	note("%s", why);
	_exit(EXIT_SKIP);
}

int64_t env_number(const char *name, int64_t otherwise)
{
	const char *text = getenv(name);
	int64_t value;
	char *end;

	if (!text || !*text)
		return otherwise;
	value = strtoll(text, &end, 0);
	if (*end || value < 0)
		FAIL("%s is '%s'; set it to a whole number", name, text);
	return value;
}

int repeats(int usual, int in_long_run)
{
	return env_number("M50_LONG", 0) ? in_long_run : usual;
}

uint64_t test_seed(void)
{
	long long seed = env_number("M50_SEED", now_ns() % SECOND);

	note("seed %lld", seed);
	return seed;
}

int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

bool pause_since(int64_t began)
{
	int64_t waited = now_ns() - began;

	if (waited > PATIENCE)
		return false;
	usleep(MIN(2 * MS + waited / 4, 30 * MS) / 1000);
	return true;
}

/* SplitMix64, for which any state is a good seed. */
uint64_t random_next(uint64_t *state)
{
	uint64_t value = *state += 0x9e3779b97f4a7c15;

	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
	value = (value ^ value >> 27) * 0x94d049bb133111eb;
	return value ^ value >> 31;
}

void pattern_fill(void *data, size_t size, uint64_t seed)
{
	uint8_t *at = data;
	uint64_t word;

	for (; size >= sizeof(word); size -= sizeof(word), at += sizeof(word)) {
		word = random_next(&seed);
		memcpy(at, &word, sizeof(word));
	}
	word = random_next(&seed);
	memcpy(at, &word, size);
}

bool pattern_matches(const void *data, size_t size, uint64_t seed)
{
	const uint8_t *at = data;
	uint64_t word;

	for (; size >= sizeof(word); size -= sizeof(word), at += sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		if (word != random_next(&seed))
			return false;
	}
	word = random_next(&seed);
	return !memcmp(at, &word, size);
}

bool all_bytes(const void *data, size_t size, uint8_t value)
{
	const uint8_t *at = data;

	return !size || (*at == value && !memcmp(at, at + 1, size - 1));
}
