# SPDX-License-Identifier: MIT
#
# Every program that runs in the guest is linked with the harness, into $(GUEST).

GUEST := $(B)/tests/bin
HARNESS_CFLAGS := -Itests/harness -Itools/fault

# The objects of all C files in a folder of tests/.
test_objects = $(patsubst %.c,$(B)/obj/%.o,$(sort $(wildcard tests/$1/*.c)))
HARNESS_OBJS := $(call test_objects,harness) $(FAULT_OBJS)

$(B)/obj/tests/%.o: EXTRA_CFLAGS += $(HARNESS_CFLAGS)

# The recipe of a program whose prerequisites include $(HARNESS_OBJS).
define link_guest_test
@mkdir -p $(@D)
$(CC) $(LDFLAGS) -o $@ $(filter %.o,$^) $(GUEST_LIBS) $(FAULT_LIBS)
endef
