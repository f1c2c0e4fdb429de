# SPDX-License-Identifier: MIT

TCIM_SONAME := libtcim.so.0
TCIM_SHIM_OBJS := $(patsubst %.c,$(B)/obj/%.o,$(wildcard lib/shim/*.c))
TCIM_OBJS := $(TCIM_SHIM_OBJS) \
	$(patsubst %.c,$(B)/obj/%.o,$(wildcard lib/control/*.c lib/prof/*.c lib/module/*.c))

# The module parser needs no device, so tests and fuzzers can link it alone.
TCIM_PARSER_SRCS := lib/shim/status.c \
	$(addprefix lib/module/,description.c image.c json.c source.c tensor.c)
TCIM_PARSER_LIBS := -ljson-c -lz

# Programs find the libraries in ../lib, unless RUNPATH is empty.
RUNPATH ?= yes
runpath = $(if $(RUNPATH),-Xlinker -rpath='$$ORIGIN$1')

# What a program in build/bin or build/tests/* needs to use the library.
TCIM_LIB := $(B)/lib/libtcim.so
TCIM_LIBS := -L$(B)/lib -ltcim $(call runpath,/../lib)
TCIM_TEST_LIBS := -L$(B)/lib -ltcim -Wl,-rpath,'$$ORIGIN/../../lib'

LIBRARIES += $(B)/lib/$(TCIM_SONAME) $(TCIM_LIB)

$(TCIM_OBJS): EXTRA_CFLAGS := -fPIC -fno-semantic-interposition

$(B)/lib/$(TCIM_SONAME): $(TCIM_OBJS) lib/libtcim.map
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -shared -Wl,-soname,$(TCIM_SONAME) -Wl,--no-undefined \
		-Wl,--version-script=lib/libtcim.map -o $@ $(TCIM_OBJS) \
		-ldrm $(TCIM_PARSER_LIBS) -pthread

$(TCIM_LIB): $(B)/lib/$(TCIM_SONAME)
	ln -sf $(TCIM_SONAME) $@
