# SPDX-License-Identifier: MIT

BENCH := $(B)/tests/bench/bench
BENCH_OBJS := $(patsubst %.c,$(B)/obj/%.o,$(sort $(wildcard tests/bench/*.c)))
VM_PROGRAMS += $(BENCH)

$(BENCH_OBJS): EXTRA_CFLAGS += -Itests/guest/harness -Itools/fault

$(BENCH): GUEST_LIBS = $(TCIM_TEST_LIBS)

# The guest tests' build.mk, which has the harness, is read after this one.
.SECONDEXPANSION:
$(BENCH): $(BENCH_OBJS) $$(HARNESS_OBJS) $(TCIM_LIB)
	$(link_guest_test)

.PHONY: bench
bench: setup
	@PYTHONPATH=tools:tests $(PYTHON) -m bench $(ONLY)
