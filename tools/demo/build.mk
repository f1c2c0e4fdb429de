# SPDX-License-Identifier: MIT

DEMO_OBJS := $(patsubst %.c,$(B)/obj/%.o,$(wildcard tools/demo/*.c))

VM_PROGRAMS += $(B)/bin/m50-demo

# tools/fault/build.mk is read after this file, so its list is expanded later.
.SECONDEXPANSION:
$(B)/bin/m50-demo: $(DEMO_OBJS) $$(FAULT_OBJS) $(TCIM_LIB)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $(filter %.o,$^) $(TCIM_LIBS) $(FAULT_LIBS)
