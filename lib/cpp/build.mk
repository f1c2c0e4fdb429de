# SPDX-License-Identifier: MIT

RUNTIME_SONAME := libtcim_runtime_lite.so.0
RUNTIME_OBJS := $(patsubst %.cpp,$(B)/obj/%.o,$(wildcard lib/cpp/*.cpp))

# As TCIM_LIB and TCIM_TEST_LIBS, for the C++ API.
RUNTIME_LIB := $(B)/lib/libtcim_runtime_lite.so
RUNTIME_TEST_LIBS := -ltcim_runtime_lite $(TCIM_TEST_LIBS) -pthread

LIBRARIES += $(B)/lib/$(RUNTIME_SONAME) $(RUNTIME_LIB)

$(RUNTIME_OBJS): EXTRA_CFLAGS := -fPIC -fvisibility=hidden -fvisibility-inlines-hidden

$(B)/lib/$(RUNTIME_SONAME): $(RUNTIME_OBJS) $(TCIM_LIB) lib/cpp/runtime.map
	$(CXX) $(LDFLAGS) -shared -Wl,-soname,$(RUNTIME_SONAME) -Wl,--no-undefined \
		-Wl,--version-script=lib/cpp/runtime.map $(call runpath,) \
		-o $@ $(RUNTIME_OBJS) -L$(B)/lib -ltcim -pthread

$(RUNTIME_LIB): $(B)/lib/$(RUNTIME_SONAME)
	ln -sf $(RUNTIME_SONAME) $@
