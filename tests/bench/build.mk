# SPDX-License-Identifier: MIT

BENCH := $(B)/tests/bench/bench
BENCH_OBJS := $(call test_objects,bench)
VM_PROGRAMS += $(BENCH)

$(BENCH): GUEST_LIBS = $(TCIM_TEST_LIBS)

$(BENCH): $(BENCH_OBJS) $(HARNESS_OBJS) $(TCIM_LIB)
	$(link_guest_test)

.PHONY: bench
bench: setup
	@PYTHONPATH=tools:tests $(PYTHON) -m bench $(ONLY)
