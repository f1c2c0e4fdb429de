// SPDX-License-Identifier: GPL-2.0-only
/* Module parameters that have a value for each chip. */

#include <kunit/test.h>

#include "core/base/params.h"

static void lookup_prefers_the_chips_own_entry(struct kunit *test)
{
	static const struct {
		const char *list;
		int ret;
		u32 value;
	} rows[] = {
		{ NULL, 0 },
		{ "", 0 },
		{ "0000:02:00.0=5", 0 },
		{ "7", 1, 7 },
		{ "0x10", 1, 16 },
		{ "0000:0A:00.0=5", 1, 5 },
		{ "7,0000:0a:00.0=5", 1, 5 },
		{ "0000:0a:00.0=5,7", 1, 5 },
		{ "0000:02:00.0=5,7", 1, 7 },
		{ "seven", -EINVAL },
		{ "-1", -EINVAL },
		{ "4294967296", -EINVAL },
		{ "1,,2", -EINVAL },
		{ "7,0000:02:00.0=", -EINVAL },
		{ "000000000000000000000000000000000000000000000000000001", -EINVAL },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		u32 value = 0;
		int ret = m50_params_lookup(rows[i].list, "0000:0a:00.0", &value);

		KUNIT_EXPECT_EQ_MSG(test, ret, rows[i].ret, "row %u", i);
		if (ret >= 0)
			KUNIT_EXPECT_EQ_MSG(test, value, rows[i].value, "row %u", i);
	}
}

static struct kunit_case m50_params_cases[] = {
	KUNIT_CASE(lookup_prefers_the_chips_own_entry),
	{}
};

static struct kunit_suite m50_params_suite = {
	.name = "m50_params",
	.test_cases = m50_params_cases,
};

kunit_test_suite(m50_params_suite);
