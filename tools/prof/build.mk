# SPDX-License-Identifier: MIT

PROF_OBJS := $(patsubst %.c,$(B)/obj/%.o,$(wildcard tools/prof/*.c)) $(COMMON_OBJS)

PROGRAMS += $(B)/bin/tcim-prof

$(B)/obj/tools/prof/tracepoints.o: EXTRA_CFLAGS = \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags libtracefs))

$(B)/bin/tcim-prof: $(PROF_OBJS) $(TCIM_LIB)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $(PROF_OBJS) $(TCIM_LIBS) $(COMMON_LIBS) -lm -lz -ltracefs -ltraceevent
