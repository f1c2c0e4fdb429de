# SPDX-License-Identifier: MIT
#
# Each C file in ioctls/ is one test program, and so is each of the other folders.

IOCTL_TESTS := $(patsubst tests/driver/ioctls/%.c,$(GUEST)/%,$(wildcard tests/driver/ioctls/*.c))
FOLDER_TESTS := $(addprefix $(GUEST)/,fuzz scenarios soak xh2a)
GUEST_TESTS += $(IOCTL_TESTS) $(FOLDER_TESTS)

$(IOCTL_TESTS): $(GUEST)/%: $(B)/obj/tests/driver/ioctls/%.o $(HARNESS_OBJS)
	$(link_guest_test)

.SECONDEXPANSION:
$(FOLDER_TESTS): $$(call test_objects,driver/$$(@F)) $(HARNESS_OBJS)
	$(link_guest_test)

$(GUEST)/xh2a: $(patsubst %,$(B)/obj/tests/driver/scenarios/%.o,client machine watch)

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
