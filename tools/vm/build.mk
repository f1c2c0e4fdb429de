# SPDX-License-Identifier: MIT

VM_PROGRAMS += $(B)/vm/nodes

$(B)/vm/nodes: $(B)/obj/tools/vm/guest/nodes.o
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^

# Other kernels and machines than those of `make test`.
KERNELS ?= 5.10 6.1-oldest 6.12 newest

.PHONY: test-kernels test-dmem arm64 test-builds
test-kernels:
	@status=0; for kernel in $(KERNELS); do \
		echo "Debian's $$kernel kernel"; \
		M50_KERNEL=$$kernel $(MAKE) test ONLY="$(or $(ONLY),boot/ test_switch)" || status=1; \
	done; exit $$status

test-dmem: vm-host setup
	@M50_DMEM=1 tools/m50-vm --kernel dmem -- $(B)/tests/bin/quotas stock_cgroups_

arm64:
	@tools/vm/install-packages tools/vm/packages.txt tools/vm/cross-packages.txt
	@PYTHONPATH=tools:tests $(PYTHON) -m runner --table tests/boots-arm64.toml

test-builds:
	@tools/vm/install-packages tools/vm/packages.txt packaging/test-packages.txt
	$(PYTHON) -m pytest -v --durations=5 tests/packaging/other_hosts.py
