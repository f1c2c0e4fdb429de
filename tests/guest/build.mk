# SPDX-License-Identifier: MIT
#
# Each C file here is one test program, and so is each folder in GUEST_FOLDERS.

GUEST := $(B)/tests/guest
GUEST_OBJ := $(B)/obj/tests/guest
GUEST_FOLDERS := fuzz scenarios soak

guest_objects = $(patsubst %.c,$(B)/obj/%.o,$(sort $(wildcard tests/guest/$1/*.c)))
HARNESS_OBJS := $(call guest_objects,harness) $(FAULT_OBJS)

GUEST_TESTS += $(patsubst tests/guest/%.c,$(GUEST)/%,$(wildcard tests/guest/*.c))
GUEST_TESTS += $(addprefix $(GUEST)/,$(GUEST_FOLDERS))

$(GUEST_OBJ)/%.o: EXTRA_CFLAGS += -Itests/guest/harness -Itools/fault

# The recipe of a program whose prerequisites include $(HARNESS_OBJS).
define link_guest_test
@mkdir -p $(@D)
$(CC) $(LDFLAGS) -o $@ $(filter %.o,$^) $(GUEST_LIBS) $(FAULT_LIBS)
endef

$(GUEST)/%: $(GUEST_OBJ)/%.o $(HARNESS_OBJS)
	$(link_guest_test)

.SECONDEXPANSION:
$(addprefix $(GUEST)/,$(GUEST_FOLDERS)): $$(call guest_objects,$$(@F)) $(HARNESS_OBJS)
	$(link_guest_test)

$(GUEST)/soak: $(TCIM_LIB)
$(GUEST)/soak: GUEST_LIBS := $(TCIM_TEST_LIBS) -lz

$(GUEST)/raw_example: | $(GUEST)/raw-ioctls
$(GUEST)/raw-ioctls: $(B)/obj/Documentation/examples/raw-ioctls.o
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $< -pthread

.PHONY: soak fuzz
soak fuzz: setup
	@M50_SEED='$(SEED)' M50_FAULTS='$(FAULTS)' M50_SECONDS='$(DURATION)' tools/m50-vm \
		--debug-kernel --chips 2 --iommu strict --log $(B)/$@.log -- $(GUEST)/$@

soak: link-soak

.PHONY: link-soak
link-soak: setup
	@M50_SEED='$(SEED)' M50_FAULTS='$(LINK_FAULTS)' tools/m50-vm --debug-kernel --chips 4 \
		--iommu strict --log $(B)/$@.log -- $(GUEST)/lib_link_soak

include $(wildcard tests/guest/*/build.mk)
