# SPDX-License-Identifier: MIT

STANDIN_SOURCES := qemu-device/m50-decode.c qemu-device/m50-operators.c

$(B)/tests/model/fuzz_standin: tests/model/fuzz_standin.c $(STANDIN_SOURCES) qemu-device/m50-standin.h
	@mkdir -p $(@D)
	clang -std=gnu11 -O1 -g -Wall -Wextra $(WERROR) -fsanitize=fuzzer,address,undefined \
		-fno-sanitize-recover=all -o $@ $(filter %.c,$^) -lm
