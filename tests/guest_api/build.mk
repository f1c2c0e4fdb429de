# SPDX-License-Identifier: MIT
#
# The tests of the C++ and Python APIs, their modules and the examples that they run.

API := $(B)/tests/api
API_OBJS := $(patsubst %.cpp,$(B)/obj/%.o,$(sort $(wildcard tests/guest_api/*.cpp)))

GUEST_TESTS += $(B)/tests/guest/cpp_api

# Optimising the tests would double the time that they take to compile.
$(API_OBJS): EXTRA_CFLAGS := -O0 -DM50_VERSION='"$(VERSION)"' \
	-Itests/guest/harness -Itools/fault

$(B)/tests/guest/cpp_api: $(API_OBJS) $(HARNESS_OBJS) $(RUNTIME_LIB) \
		| $(API)/add.m50 $(API)/chain $(API)/rerun
	@mkdir -p $(@D)
	$(CXX) $(LDFLAGS) -o $@ $(filter %.o,$^) $(RUNTIME_TEST_LIBS) $(FAULT_LIBS)

$(API)/add.m50: tests/guest_api/models.py
	@mkdir -p $(@D)
	$(PYTHON) $< $(@D)

$(API)/chain: $(B)/obj/Documentation/examples/chain.o $(TCIM_LIB)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $< $(TCIM_TEST_LIBS)

$(API)/rerun: $(B)/obj/Documentation/examples/rerun.o $(RUNTIME_LIB)
	@mkdir -p $(@D)
	$(CXX) $(LDFLAGS) -o $@ $< $(RUNTIME_TEST_LIBS)
