# SPDX-License-Identifier: MIT
#
# The parsers of untrusted files, with sanitizers. The tests ask for these by name.

SANITIZED = clang -std=gnu11 -O1 -g -Wall -Wextra $(WERROR) -D_GNU_SOURCE \
	-DM50_VERSION='"$(VERSION)"' -Ilib/include -fno-sanitize-recover=all \
	-fsanitize=address,undefined
PARSER_HEADERS := $(wildcard lib/shim/*.h lib/module/*.h lib/include/tcim/*.h tools/run/npy.h)
NPY_SRCS := tools/run/npy.c lib/module/tensor.c lib/shim/status.c

$(B)/tests/parsers/fuzz_module: $(TCIM_PARSER_SRCS)
$(B)/tests/parsers/fuzz_npy $(B)/tests/parsers/npy_copy: $(NPY_SRCS)

$(B)/tests/parsers/%: tests/parsers/%.c $(PARSER_HEADERS)
	@mkdir -p $(@D)
	$(SANITIZED) $(if $(filter fuzz_%,$*),-fsanitize=fuzzer) -o $@ $(filter %.c,$^) \
		$(TCIM_PARSER_LIBS)
