# SPDX-License-Identifier: MIT
#
# Each lib_*.c is a guest test of libtcim, on the harness of tests/guest.

GUEST_LIB_TESTS := $(patsubst tests/guest_lib/%.c,$(B)/tests/guest/%,$(wildcard tests/guest_lib/lib_*.c))
GUEST_LIB_OBJ := $(B)/obj/tests/guest_lib

GUEST_TESTS += $(GUEST_LIB_TESTS)

$(GUEST_LIB_OBJ)/%.o: EXTRA_CFLAGS += -Itests/guest/harness -Itools/fault

$(GUEST_LIB_TESTS): $(B)/tests/guest/%: $(addprefix $(GUEST_LIB_OBJ)/,%.o app.o recipe.o staged.o) \
		$(HARNESS_OBJS) $(TCIM_LIB)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $(filter %.o,$^) $(TCIM_TEST_LIBS) -lz $(FAULT_LIBS)

# The manual's retry loop, which lib_example runs.
VM_PROGRAMS += $(B)/tests/guest/example-retry

$(B)/tests/guest/example-retry: $(B)/obj/Documentation/examples/retry.o $(TCIM_LIB)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $< $(TCIM_TEST_LIBS)
