# SPDX-License-Identifier: MIT

$(B)/device_plugin/api_pb2.py: tools/device_plugin/api.proto
	@mkdir -p $(@D)
	protoc --proto_path=$(<D) --python_out=$(@D) $<

.PHONY: test-kubernetes
test-kubernetes: vm-host
	@tools/vm/install-packages tools/vm/packages.txt tests/tools/device_plugin/packages.txt
	$(PYTHON) -m pytest -v --durations=5 tests/tools/device_plugin/real_kubelet.py
