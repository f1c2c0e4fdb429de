# SPDX-License-Identifier: MIT

$(B)/tests/verbs/libibverbs.so.1: tests/tools/check/fake_verbs.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS_ALL) -shared -fPIC -o $@ $<
