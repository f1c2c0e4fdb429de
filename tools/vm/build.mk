# SPDX-License-Identifier: MIT

VM_PROGRAMS += $(B)/vm/nodes

$(B)/vm/nodes: $(B)/obj/tools/vm/guest/nodes.o
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^

# Other kernels and machines than those of `make test`.
KERNELS ?= 5.10 6.1-oldest 6.12 newest
ARM64_KERNELS ?= 5.10 6.1 6.12 6.12-16k 6.12-rt

.PHONY: test-kernels test-dmem arm64 arm64-kernels test-builds

# Has make build $(2) with each of the kernels $(1). A failure stops none.
each_kernel = status=0; for kernel in $(1); do \
		echo "Debian's $$kernel kernel"; \
		M50_KERNEL=$$kernel $(MAKE) $(2) || status=1; \
	done; exit $$status

test-kernels:
	+@$(call each_kernel,$(KERNELS),test ONLY="$(or $(ONLY),boot/ test_switch)")

test-dmem: vm-host setup
	@M50_DMEM=1 tools/m50-vm --kernel dmem -- $(B)/tests/bin/quotas stock_cgroups_

arm64:
	@tools/vm/install-packages tools/vm/packages.txt tools/vm/cross-packages.txt
	@PYTHONPATH=tools:tests $(PYTHON) -m runner --table tests/boots-arm64.toml

arm64-kernels:
	+@$(call each_kernel,$(ARM64_KERNELS),arm64)

test-builds:
	@tools/vm/install-packages tools/vm/packages.txt packaging/test-packages.txt
	$(PYTHON) -m pytest -v --durations=5 tests/packaging/other_hosts.py
