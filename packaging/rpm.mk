# SPDX-License-Identifier: MIT
#
# RPM packages of what goes beside the vendor's SDK: the driver, and m50-smi.

RPM := $(B)/rpm

.PHONY: rpm

# On Debian, rpm's database knows nothing of the libraries that are installed.
rpm:
	@command -v rpmbuild >/dev/null || { echo "Install rpm-build, or rpm on Debian." >&2; exit 1; }
	rm -rf $(RPM)
	mkdir -p $(RPM)/work/SOURCES
	tar -czf $(RPM)/work/SOURCES/m50-$(VERSION).tar.gz --transform 's,^,m50-$(VERSION)/,S' \
		$(filter-out build $(B),$(wildcard *))
	env -u MAKEFLAGS -u MAKELEVEL rpmbuild -bb $(if $(wildcard /etc/debian_version),--nodeps) \
		--define '_topdir $(abspath $(RPM))/work' --define 'm50_version $(VERSION)' \
		packaging/m50.spec
	mv $(RPM)/work/RPMS/*/*.rpm $(RPM)
	rm -rf $(RPM)/work
