# SPDX-License-Identifier: MIT

RUN_OBJS := $(patsubst %.c,$(B)/obj/%.o,$(wildcard tools/run/*.c)) $(COMMON_OBJS)

PROGRAMS += $(B)/bin/tcim-run

$(B)/bin/tcim-run: $(RUN_OBJS) $(TCIM_LIB)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $(RUN_OBJS) $(TCIM_LIBS) $(COMMON_LIBS) -pthread
