# SPDX-License-Identifier: MIT

# Guest tests link these too; their header is tools/fault/fault.h.
FAULT_OBJS := $(addprefix $(B)/obj/tools/fault/,qmp.o counters.o commands.o)
FAULT_LIBS := -ljson-c -pthread

VM_PROGRAMS += $(B)/bin/m50-fault

$(B)/bin/m50-fault: $(B)/obj/tools/fault/main.o $(FAULT_OBJS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ $(FAULT_LIBS)
