# SPDX-License-Identifier: MIT
#
# One make for the whole tree: each folder's build.mk adds to the lists below.

VERSION := 0.1.0
B := build
PYTHON := /usr/bin/python3

KVER ?= $(shell uname -r)
KDIR ?= /lib/modules/$(KVER)/build
CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g
WERROR ?= -Werror
PKG_CONFIG ?= pkg-config

# Expanded on use: on a fresh machine, pkg-config exists only after set-up.
DRM_CFLAGS = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags libdrm 2>/dev/null))
CFLAGS_ALL = -std=gnu11 $(CFLAGS) -Wall -Wextra $(WERROR) -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-DM50_VERSION='"$(VERSION)"' -Iuapi -Ilib/include $(DRM_CFLAGS) $(CPPFLAGS)
CXXFLAGS_ALL = -std=c++17 $(CXXFLAGS) -Wall -Wextra $(WERROR) -D_FILE_OFFSET_BITS=64 \
	-Iuapi -Ilib/include $(DRM_CFLAGS) $(CPPFLAGS)

PROGRAMS :=
LIBRARIES :=
VM_PROGRAMS :=
GUEST_TESTS :=

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

include $(wildcard lib/build.mk lib/*/build.mk tools/*/build.mk)
include tests/harness/build.mk
include $(filter-out tests/harness/%,$(wildcard tests/*/build.mk))
include packaging/install.mk packaging/deb.mk packaging/rpm.mk

.PHONY: all user module vm-programs libdrm
.PHONY: vm-host setup check test test-all demo lint docs clean

all: user man module

user: $(LIBRARIES) $(PROGRAMS)

vm-programs: user $(VM_PROGRAMS) $(GUEST_TESTS)

libdrm:
	@$(PKG_CONFIG) --exists libdrm || { \
		echo "libdrm's headers are missing. On Debian, 'make setup' installs all that is needed." >&2; \
		exit 1; }

$(B)/obj/%.o: %.c | libdrm
	@mkdir -p $(@D)
	$(CC) $(CFLAGS_ALL) $(EXTRA_CFLAGS) -MMD -MP -c -o $@ $<

$(B)/obj/%.o: %.cpp | libdrm
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS_ALL) $(EXTRA_CFLAGS) -MMD -MP -c -o $@ $<

ifneq ($(wildcard $(KDIR)/Makefile),)
module:
	+tools/vm/kbuild $(KDIR) $(B)/module modules
else
module:
	@echo "m50.ko is left out: there are no kernel headers in $(KDIR)." >&2
	@echo "Install linux-headers-$(KVER), or name a kernel's build folder with KDIR=." >&2
	@$(if $(filter $@,$(MAKECMDGOALS)),exit 1)
endif

OS_RELEASE := /etc/os-release

vm-host:
	@grep -Eqsx 'VERSION_CODENAME=(bookworm|trixie)' $(OS_RELEASE) && [ "$$(uname -m)" = x86_64 ] || { \
		echo "The VM, the demo and the tests need Debian 12 or 13 on x86-64: run them in such a container." >&2; \
		echo "Plain 'make' builds here, with what Build-Depends in debian/control lists." >&2; \
		exit 1; }

setup:
	@tools/vm/install-packages tools/vm/packages.txt

# The builds below are sub-makes, which start once set-up has installed the
# tools that a build.mk may call while it is read.
test: vm-host setup
	@$(MAKE) -s -j$$(nproc) vm-programs
	@PYTHONPATH=tools:tests $(PYTHON) -m runner $(GUEST_TESTS)

# A part of `make test` that needs only Debian's kernel, and the quick linters.
CHECK := ioctls/buffers ioctls/streams ioctls/jobs ioctls/bad_input ioctls/versions \
	ioctls/counts lib_calls lib_status lib_restore abi/ test_module_parser \
	test_model_rings test_model_reset

check: vm-host
	@$(MAKE) lint ONLY="spdx flake8 clang-format"
	@M50_KERNEL=6.12 $(MAKE) test ONLY="$(CHECK)"

# Each step is a make of its own, so that they run in turn and a failure stops none.
TEST_ALL := lint "test M50_LONG=1" test-kernels test-dmem arm64-kernels test-builds \
	test-packages "test-packages DEB_ARCH=arm64" soak fuzz

test-all: vm-host
	@failed=; for step in $(TEST_ALL); do \
		echo "make $$step"; \
		$(MAKE) $$step ONLY= || failed="$$failed$${failed:+, }$$step"; \
	done; \
	[ -z "$$failed" ] || { echo "FAILED: $$failed"; exit 1; }

demo: vm-host setup
	@tools/m50-vm --build-only
	@tools/demo/run

lint docs: PACKAGES := tools/vm/packages.txt tools/lint/packages.txt

lint:
	@tools/vm/install-packages $(PACKAGES)
	@PYTHONPATH=tools $(PYTHON) -m lint

docs:
	@tools/vm/install-packages $(PACKAGES)
	$(PYTHON) -m sphinx -q Documentation $(B)/html

clean:
	rm -rf $(B)

-include $(shell find $(B)/obj -name '*.d' 2>/dev/null)
