# SPDX-License-Identifier: MIT

# Read before the tools that use these, as folders are read in the order of their names.
COMMON_OBJS := $(patsubst %.c,$(B)/obj/%.o,$(wildcard tools/common/*.c))
COMMON_LIBS := -ljson-c -lunistring
