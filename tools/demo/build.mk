# SPDX-License-Identifier: MIT

DEMO_OBJS := $(patsubst %.c,$(B)/obj/%.o,$(wildcard tools/demo/*.c))
XH2A_CLIENT_OBJS := $(patsubst %.c,$(B)/obj/%.o,$(wildcard tools/demo/xh2a/*.c))

VM_PROGRAMS += $(B)/bin/m50-demo $(B)/bin/m50-xh2a-client

# It stands for the vendor's runtime, so it has no library of ours.
$(B)/bin/m50-xh2a-client: $(XH2A_CLIENT_OBJS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^

# tools/fault/build.mk is read after this file, so its list is expanded later.
.SECONDEXPANSION:
$(B)/bin/m50-demo: $(DEMO_OBJS) $$(FAULT_OBJS) $(TCIM_LIB)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $(filter %.o,$^) $(TCIM_LIBS) $(FAULT_LIBS)
