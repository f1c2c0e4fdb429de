# SPDX-License-Identifier: MIT

SMI_OBJS := $(patsubst %.c,$(B)/obj/%.o,$(wildcard tools/smi/*.c tools/smi/check/*.c)) $(COMMON_OBJS)

PROGRAMS += $(B)/bin/hm_smi

$(B)/bin/hm_smi: $(SMI_OBJS) $(TCIM_LIB)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $(SMI_OBJS) $(TCIM_LIBS) $(COMMON_LIBS) -larchive -ludev
