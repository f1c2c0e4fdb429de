# SPDX-License-Identifier: MIT

SWITCH := $(B)/bin/m50-switch

PROGRAMS += $(SWITCH)

# It runs the m50-smi that is beside it.
$(SWITCH): tools/switch/m50-switch Makefile
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@
	chmod 755 $@
