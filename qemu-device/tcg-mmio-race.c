/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * No part of the model: a cure for a race in QEMU 10.0's multi-threaded TCG.
 *
 * A TLB entry names its MMIO region by an index into the current memory map.
 * When one CPU changes the map, as any PCI reset does, the others use their old
 * indexes on the new map until they get round to flushing. So while one chip is
 * reset, an access to another can land on the wrong device.
 *
 * The linker's --wrap puts these two in place of QEMU's, with indexes that do
 * not depend on the map. Their callers use only the section's region.
 */
#include "qemu/osdep.h"
#include "exec/memory.h"

/*
 * Far more than one map has regions. Each change of the map flushes the TLB, so
 * no entry still names the slot that was least recently handed out.
 */
#define SLOTS 1024

static __thread MemoryRegionSection sections[SLOTS];
static __thread uint64_t last_use[SLOTS], uses;

hwaddr __wrap_memory_region_section_get_iotlb(CPUState *cpu,
                                              MemoryRegionSection *section);
MemoryRegionSection *__wrap_iotlb_to_section(CPUState *cpu, hwaddr index,
                                             MemTxAttrs attrs);

hwaddr __wrap_memory_region_section_get_iotlb(CPUState *cpu,
                                              MemoryRegionSection *section)
{
    unsigned slot = 0;

    for (unsigned i = 0; i < SLOTS; i++) {
        if (sections[i].mr == section->mr || !sections[i].mr) {
            slot = i;
            break;
        }
        if (last_use[i] < last_use[slot]) {
            slot = i;
        }
    }
    sections[slot].mr = section->mr;
    last_use[slot] = ++uses;
    return slot;
}

/* Above the index, @index has a page's address. */
MemoryRegionSection *__wrap_iotlb_to_section(CPUState *cpu, hwaddr index,
                                             MemTxAttrs attrs)
{
    return &sections[index % SLOTS];
}
