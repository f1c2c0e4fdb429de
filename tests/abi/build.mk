# SPDX-License-Identifier: MIT

.PHONY: abi-baseline
abi-baseline: setup
	@$(MAKE) -s user
	$(PYTHON) -B tests/abi/interface.py
