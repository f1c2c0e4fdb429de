# SPDX-License-Identifier: MIT

SMI_OBJS := $(patsubst %.c,$(B)/obj/%.o,$(wildcard tools/smi/*.c tools/smi/check/*.c)) $(COMMON_OBJS)
SMI := $(B)/bin/m50-smi

PROGRAMS += $(SMI) $(B)/bin/hm_smi

# It is installed beside the vendor's SDK, so it has libtcim built in: it then needs no
# library of ours, and no search path can lead it to one of the vendor's.
$(SMI): $(SMI_OBJS) $(TCIM_OBJS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ $(COMMON_LIBS) -larchive -ludev -ldl -ldrm $(TCIM_PARSER_LIBS) -pthread

$(B)/bin/hm_smi: $(SMI)
	ln -sf $(<F) $@
