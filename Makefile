# SPDX-License-Identifier: MIT
#
# One make for the whole tree: each folder's build.mk adds to the lists below.

VERSION := 0.1.0
B := build
PYTHON := /usr/bin/python3

PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
WERROR ?= -Werror
PKG_CONFIG ?= pkg-config

# Expanded on use: on a fresh machine, pkg-config exists only after set-up.
DRM_CFLAGS = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags libdrm 2>/dev/null))
CFLAGS_ALL = -std=gnu11 $(CFLAGS) -Wall -Wextra $(WERROR) -D_GNU_SOURCE \
	-DM50_VERSION='"$(VERSION)"' -Iuapi -Ilib/include $(DRM_CFLAGS) $(CPPFLAGS)

PROGRAMS :=
LIBRARIES :=
VM_PROGRAMS :=
GUEST_TESTS :=
HOST_TESTS :=

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

include $(wildcard lib/build.mk tools/*/build.mk tests/*/build.mk Documentation/examples/build.mk)

.PHONY: all user vm-programs test-programs clean

all: user

user: $(LIBRARIES) $(PROGRAMS)

vm-programs: user $(VM_PROGRAMS) $(GUEST_TESTS)

test-programs: vm-programs $(HOST_TESTS)

$(B)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS_ALL) $(EXTRA_CFLAGS) -MMD -MP -c -o $@ $<

clean:
	rm -rf $(B)

-include $(shell find $(B)/obj -name '*.d' 2>/dev/null)
