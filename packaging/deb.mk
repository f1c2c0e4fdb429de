# SPDX-License-Identifier: MIT
#
# Debian's packages, and the test that installs them in a guest.

DEB := $(B)/deb

.PHONY: deb test-packages

# dpkg-buildpackage cleans its tree and writes beside it, so it gets a copy.
deb:
	rm -rf $(DEB)
	mkdir -p $(DEB)/source
	sed -n -e 's/debhelper-compat/debhelper/' \
		-e '/^Build-Depends:/,/^[A-Z]/s/^ \([a-z0-9.+-]*\).*/\1/p' debian/control >$(DEB)/needs
	echo build-essential >>$(DEB)/needs
	tools/vm/install-packages $(DEB)/needs
	cp -a $(filter-out build $(B),$(wildcard *)) $(DEB)/source
	cd $(DEB)/source && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage --build=binary --no-sign
	rm -rf $(DEB)/source $(DEB)/needs

test-packages:
	@tools/vm/install-packages tools/vm/packages.txt packaging/test-packages.txt
	$(PYTHON) -m pytest -v --durations=5 tests/packaging/debian_packages.py
