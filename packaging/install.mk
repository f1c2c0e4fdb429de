# SPDX-License-Identifier: MIT
#
# make install and make uninstall, and the man pages.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
# Where Debian's Python looks, for both usual prefixes.
PYTHONDIR ?= $(PREFIX)/lib/python$(if $(filter /usr,$(PREFIX)),3,$(PYTHON_VERSION))/dist-packages
PYTHON_VERSION = $(or $(shell $(PYTHON) -c 'import sys; print("%d.%d" % sys.version_info[:2])'),3)
# udev and modprobe do not look under every prefix.
UDEVDIR ?= /etc/udev/rules.d
MODPROBEDIR ?= /lib/modprobe.d

DEST = $(DESTDIR)$(PREFIX)
DEST_LIB = $(DESTDIR)$(LIBDIR)
DEST_UNITS = $(DEST)/lib/systemd/system
DEST_PYTHON = $(DESTDIR)$(PYTHONDIR)/tcim_lite
# Below /lib/modules/RELEASE.
MODULE_DIR := updates/m50

API_HEADERS := $(wildcard lib/include/tcim/*.h)
UAPI_HEADERS := $(wildcard uapi/*.h)
PYTHON_FILES := $(wildcard lib/python/tcim_lite/*.py) lib/python/tcim_lite/py.typed
PC_FILES := tcim.pc tcim_runtime_lite.pc
CMAKE_FILES := tcim-config.cmake tcim-config-version.cmake
MAN_PAGES := $(patsubst Documentation/man/%.rst,$(B)/man/%.1,$(wildcard Documentation/man/*.rst))
SMI_PAGES := $(B)/man/m50-smi.1 $(B)/man/m50-switch.1

# What we install under the names of the vendor's files, and a file that shows them to be ours.
VENDOR_NAMES = "$(DEST)/bin/hm_smi" "$(DEST)/include/tcim/tcim_runtime.h" \
	"$(DEST_LIB)/libtcim_runtime_lite.so" "$(DEST_PYTHON)/__init__.py"
USER_MARK = $(DEST)/lib/m50/m50-import

.PHONY: man install install-driver install-smi install-user install-man install-rules
.PHONY: install-monitoring install-module check-names uninstall uninstall-user

install: install-user install-man install-monitoring install-rules install-module

# Nothing in this has a name of the vendor's.
install-driver: install-smi install-monitoring install-rules install-module

# $(call fill,FILES,FOLDER) installs each packaging/FILE.in, with its @NAMES@ replaced.
define fill
install -d "$2"
set -e; for file in $1; do \
	sed -e 's|@VERSION@|$(VERSION)|' -e 's|@PREFIX@|$(PREFIX)|' \
		-e 's|@LIBDIR@|$(patsubst $(PREFIX)/%,$${prefix}/%,$(LIBDIR))|' \
		-e "s|@LIB_TO_PREFIX@|$$(realpath -ms --relative-to="$(LIBDIR)" "$(PREFIX)/")|" \
		-e 's|@TCIM_SONAME@|$(TCIM_SONAME)|' -e 's|@RUNTIME_SONAME@|$(RUNTIME_SONAME)|' \
		packaging/$$file.in >"$2/$$file"; \
	chmod 644 "$2/$$file"; \
done
endef

LDCONFIG = $(if $(DESTDIR),,[ "$$(id -u)" != 0 ] || ldconfig)

check-names:
	$(if $(filter /%,$(firstword $(LIBDIR))),,$(error PREFIX and LIBDIR must be absolute paths))
	@[ -e "$(USER_MARK)" ] || for file in $(VENDOR_NAMES); do \
		[ -e "$$file" ] || [ -L "$$file" ] || continue; \
		echo "$$file is not ours, and would be replaced. Beside the vendor's SDK," \
			"use 'make install-driver' or another PREFIX." >&2; \
		exit 1; \
	done

install-smi: $(SMI) $(SWITCH)
	install -D -t "$(DEST)/bin" $(SMI) $(SWITCH)
	$(if $(SPHINX),install -D -m 644 -t "$(DEST)/share/man/man1" $(SMI_PAGES))

install-user: check-names user
	install -D -t "$(DEST)/lib/m50" tools/m50-import
	install -D -t "$(DEST)/bin" $(filter-out %/hm_smi,$(PROGRAMS))
	ln -sf m50-smi "$(DEST)/bin/hm_smi"
	install -D -m 644 -t "$(DEST)/include" $(UAPI_HEADERS)
	install -D -m 644 -t "$(DEST)/include/tcim" $(API_HEADERS)
	install -D -m 644 -t "$(DEST)/lib/m50/importer" tools/importer/*.py
	ln -sf ../lib/m50/m50-import "$(DEST)/bin/m50-import"
	install -D -m 644 -t "$(DEST_PYTHON)" $(PYTHON_FILES)
	install -D -m 644 -t "$(DEST_LIB)" $(filter-out %.so,$(LIBRARIES))
	cp -P --remove-destination $(filter %.so,$(LIBRARIES)) "$(DEST_LIB)"
	$(call fill,$(PC_FILES),$(DEST_LIB)/pkgconfig)
	$(call fill,$(CMAKE_FILES),$(DEST_LIB)/cmake/tcim)
	$(LDCONFIG)

$(MAN_PAGES) &: $(wildcard Documentation/*.rst Documentation/man/*.rst) Documentation/man/conf.py
	$(PYTHON) -B -m sphinx -q -E $(if $(WERROR),-W) -b man -d $(B)/man/doctrees \
		-D version=$(VERSION) Documentation/man $(B)/man

SPHINX := $(shell $(PYTHON) -c 'from importlib.util import find_spec; print(find_spec("sphinx") or "")' 2>/dev/null)

ifneq ($(SPHINX),)
man: $(MAN_PAGES)

install-smi: man

install-man: check-names man
	install -D -m 644 -t "$(DEST)/share/man/man1" $(MAN_PAGES)
	install -D -m 644 -t "$(DEST)/share/doc/m50" \
		$(filter-out %/api.rst,$(wildcard Documentation/*.rst))
	install -D -m 644 -t "$(DEST)/share/doc/m50/examples" $(wildcard Documentation/examples/*.*)
else
man install-man:
	@echo "The man pages are left out: install python3-sphinx." >&2
	@$(if $(filter $@,$(MAKECMDGOALS)),exit 1)
endif

install-monitoring:
	install -D -m 644 -t "$(DEST)/share/m50" packaging/m50-alerts.yml
	install -D -m 644 -t "$(DEST_UNITS)" packaging/m50-metrics.timer
	$(call fill,m50-metrics.service,$(DEST_UNITS))

install-rules:
	install -D -m 644 -t "$(DESTDIR)$(UDEVDIR)" tools/udev/70-m50.rules
	install -D -m 644 -t "$(DESTDIR)$(MODPROBEDIR)" packaging/m50-choice.conf

# The rules come first, so that the module is never there without its blacklist line.
install-module: module install-rules
ifneq ($(wildcard $(KDIR)/Makefile),)
	+tools/vm/kbuild $(KDIR) $(B)/module INSTALL_MOD_PATH="$(DESTDIR)" \
		INSTALL_MOD_DIR=$(MODULE_DIR) modules_install
	$(if $(DESTDIR),,depmod $(KVER))
else
	@$(if $(filter $@,$(MAKECMDGOALS)),exit 1)
endif

# $(call remove,FOLDER,FILES) removes the files of these names, if there are any.
remove = rm -f $(foreach name,$(notdir $2),"$1/$(name)")

uninstall-user:
	$(call remove,$(DEST)/bin,$(PROGRAMS) m50-import)
	$(call remove,$(DEST)/include,$(UAPI_HEADERS))
	$(call remove,$(DEST)/include/tcim,$(API_HEADERS))
	$(call remove,$(DEST_PYTHON),$(PYTHON_FILES))
	$(call remove,$(DEST_LIB),$(LIBRARIES))
	$(call remove,$(DEST_LIB)/pkgconfig,$(PC_FILES))
	$(call remove,$(DEST_LIB)/cmake/tcim,$(CMAKE_FILES))
	rm -rf "$(DEST)/lib/m50" "$(DEST_PYTHON)/__pycache__"
	set -e; for folder in "$(DEST)/include/tcim" "$(DEST_PYTHON)" "$(DEST_LIB)/cmake/tcim"; do \
		[ ! -d "$$folder" ] || rmdir --ignore-fail-on-non-empty "$$folder"; \
	done
	$(LDCONFIG)

# After install-driver, the files with the vendor's names are the vendor's.
uninstall:
	[ ! -e "$(USER_MARK)" ] || $(MAKE) uninstall-user
	[ ! -d "$(DEST)/share/doc/m50" ] || $(call remove,$(DEST)/share/man/man1,$(MAN_PAGES))
	rm -rf "$(DEST)/share/doc/m50" "$(DEST)/share/m50"
	$(call remove,$(DEST_UNITS),m50-metrics.service m50-metrics.timer)
	$(call remove,$(DEST)/bin,$(SMI) $(SWITCH))
	$(call remove,$(DEST)/share/man/man1,$(SMI_PAGES))
	set -e; for kernel in "$(DESTDIR)"/lib/modules/*; do \
		[ -d "$$kernel/$(MODULE_DIR)" ] || continue; \
		rm -r "$$kernel/$(MODULE_DIR)"; \
		$(if $(DESTDIR),,depmod "$${kernel##*/}";) \
	done
	if find "$(DESTDIR)/lib/modules/" -name 'm50.ko*' 2>/dev/null | grep . >&2; then \
		echo "The udev and modprobe rules stay, for the module above." >&2; \
	else \
		rm -f "$(DESTDIR)$(UDEVDIR)/70-m50.rules" "$(DESTDIR)$(MODPROBEDIR)/m50-choice.conf"; \
	fi
