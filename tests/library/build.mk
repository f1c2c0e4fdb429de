# SPDX-License-Identifier: MIT
#
# Each c/lib_*.c is one test program, and the other files in c/ are linked into all of them.

LIB_TESTS := $(patsubst tests/library/c/%.c,$(GUEST)/%,$(wildcard tests/library/c/lib_*.c))
LIB_TEST_OBJ := $(B)/obj/tests/library/c
LIB_TEST_SHARED := $(filter-out $(LIB_TEST_OBJ)/lib_%,$(call test_objects,library/c))
GUEST_TESTS += $(LIB_TESTS)

$(LIB_TESTS): GUEST_LIBS := $(TCIM_TEST_LIBS) -lz
$(LIB_TESTS): $(GUEST)/%: $(LIB_TEST_OBJ)/%.o $(LIB_TEST_SHARED) $(HARNESS_OBJS) $(TCIM_LIB)
	$(link_guest_test)

# The shim with nothing but libdrm, for test_layers.py.
$(B)/tests/shim-alone.so: $(TCIM_SHIM_OBJS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -shared -Wl,--no-undefined -o $@ $^ -ldrm -pthread

# The manual's retry loop, which lib_example runs.
VM_PROGRAMS += $(GUEST)/example-retry

$(GUEST)/example-retry: $(B)/obj/Documentation/examples/retry.o $(TCIM_LIB)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $< $(TCIM_TEST_LIBS)

# The tests of the C++ and Python APIs, their modules and the examples that they run.

API := $(B)/tests/api
API_OBJS := $(patsubst %.cpp,$(B)/obj/%.o,$(sort $(wildcard tests/library/cpp/*.cpp)))

GUEST_TESTS += $(GUEST)/cpp_api

# Optimising the tests would double the time that they take to compile.
$(API_OBJS): EXTRA_CFLAGS := -O0 -DM50_VERSION='"$(VERSION)"' $(HARNESS_CFLAGS)

$(GUEST)/cpp_api: $(API_OBJS) $(HARNESS_OBJS) $(RUNTIME_LIB) \
		| $(API)/add.m50 $(API)/chain $(API)/rerun
	@mkdir -p $(@D)
	$(CXX) $(LDFLAGS) -o $@ $(filter %.o,$^) $(RUNTIME_TEST_LIBS) $(FAULT_LIBS)

$(API)/add.m50: tests/library/models.py
	@mkdir -p $(@D)
	$(PYTHON) $< $(@D)

$(API)/chain: $(B)/obj/Documentation/examples/chain.o $(TCIM_LIB)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $< $(TCIM_TEST_LIBS)

$(API)/rerun: $(B)/obj/Documentation/examples/rerun.o $(RUNTIME_LIB)
	@mkdir -p $(@D)
	$(CXX) $(LDFLAGS) -o $@ $< $(RUNTIME_TEST_LIBS)
