# SPDX-License-Identifier: MIT
#
# `make rpm` builds this, and defines m50_version.

%global debug_package %{nil}
%global source_dir /usr/src/m50-%{version}
%global settings WERROR= RUNPATH= PREFIX=/usr UDEVDIR=/usr/lib/udev/rules.d MODPROBEDIR=/usr/lib/modprobe.d

Name:           m50
Version:        %{m50_version}
Release:        1%{?dist}
Summary:        Open driver for the Houmo M50 accelerator
License:        GPL-2.0-only AND MIT
Source0:        m50-%{version}.tar.gz
BuildRequires:  gcc make python3-sphinx libunistring-devel
BuildRequires:  pkgconfig(json-c) pkgconfig(libarchive) pkgconfig(libdrm) pkgconfig(libibverbs)
BuildRequires:  pkgconfig(libudev) pkgconfig(zlib)

%description
The M50 is a PCIe AI accelerator. This driver resets a chip that hangs, at the
cost of the one job that hung. It has run only against a model of the chip.

%package dkms
Summary:        Open driver for the Houmo M50 accelerator - kernel modules
BuildArch:      noarch
Requires(post): dkms
Requires(preun): dkms
Requires:       dkms gcc make

%description dkms
DKMS builds two modules for each kernel whose headers are installed: m50, and
m50_xh2a, which serves the device nodes of the vendor's runtime. Neither loads
by itself, so a card stays with the vendor's driver until m50-switch, of the
package m50-smi, hands it over.

%package smi
Summary:        Open driver for the Houmo M50 accelerator - status tool
Requires:       kmod

%description smi
m50-smi watches, tests and resets chips, and m50-switch gives them to this
driver or to the vendor's. No file has a name of the vendor's.

%prep
%setup -q

%build
make %{?_smp_mflags} %{settings} build/bin/m50-smi build/bin/m50-switch man

%install
make %{settings} DESTDIR=%{buildroot} install-smi install-monitoring install-rules
install -d %{buildroot}%{source_dir}
cp -a Kbuild kernel uapi %{buildroot}%{source_dir}
rm -r %{buildroot}%{source_dir}/kernel/tests
sed 's/#MODULE_VERSION#/%{version}/' debian/m50-dkms.dkms >%{buildroot}%{source_dir}/dkms.conf

# In an upgrade, this comes after the old package has removed its modules.
%posttrans dkms
dkms install -m m50 -v %{version} ||
	echo "m50-dkms: install this kernel's headers, and run 'dkms autoinstall'." >&2

%preun dkms
dkms remove -m m50 -v %{version} --all || :

%files dkms
%license COPYING LICENSES
%doc Documentation/install.rst Documentation/switch.rst Documentation/vendor-runtime.rst
%{source_dir}
/usr/lib/modprobe.d/m50-choice.conf
/usr/lib/udev/rules.d/70-m50.rules

%files smi
%license COPYING LICENSES
/usr/bin/m50-smi
/usr/bin/m50-switch
/usr/lib/systemd/system/m50-metrics.*
/usr/share/m50
/usr/share/man/man1/m50-smi.1*
/usr/share/man/man1/m50-switch.1*
