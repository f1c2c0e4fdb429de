# SPDX-License-Identifier: MIT
#
# Debian's packages, and the tests that need a fresh Debian system.

DEB := $(B)/deb
DEB_ARCH = $(shell dpkg --print-architecture)

.PHONY: deb test-packages test-debian-13

# dpkg-buildpackage cleans its tree and writes beside it, so it gets a copy.
deb:
	rm -rf $(DEB)
	mkdir -p $(DEB)/source
	cp -a $(filter-out build $(B),$(wildcard *)) $(DEB)/source
	$(if $(filter $(DEB_ARCH),$(shell dpkg --print-architecture)),$(deb_native),$(deb_cross))
	rm -rf $(DEB)/source $(DEB)/needs

define deb_native
sed -n -e 's/debhelper-compat/debhelper/' \
	-e '/^Build-Depends:/,/^[A-Z]/s/^ \([a-z0-9.+-]*\).*/\1/p' debian/control >$(DEB)/needs
echo build-essential >>$(DEB)/needs
tools/vm/install-packages $(DEB)/needs
cd $(DEB)/source && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage --build=binary --no-sign
endef

define deb_cross
printf '%s\n' mmdebstrap python3 uidmap >$(DEB)/needs
tools/vm/install-packages $(DEB)/needs
PYTHONPATH=tools $(PYTHON) -B -m vm.cross_deb $(DEB_ARCH) $(DEB)/source
endef

test-packages:
	@tools/vm/install-packages tools/vm/packages.txt packaging/test-packages.txt \
		$(if $(filter arm64,$(DEB_ARCH)),tools/vm/cross-packages.txt)
	DEB_ARCH=$(DEB_ARCH) $(PYTHON) -m pytest -v --durations=5 tests/packaging/debian_packages.py

test-debian-13:
	@tools/vm/install-packages tools/vm/packages.txt packaging/test-packages.txt
	$(PYTHON) -m pytest -v -s tests/packaging/debian_13.py
