# SPDX-License-Identifier: MIT

PROF_OBJS := $(patsubst %.c,$(B)/obj/%.o,$(wildcard tools/prof/*.c))

PROGRAMS += $(B)/bin/tcim-prof

$(B)/bin/tcim-prof: $(PROF_OBJS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $(PROF_OBJS) -ljson-c -lz
