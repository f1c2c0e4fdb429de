/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: the five RV64I instructions of the self-test's kernel, which
 * stores a marker and spins. That a card's harts run them is an inference.
 */
#include "qemu/osdep.h"
#include "qemu/bitops.h"
#include "qemu/bswap.h"

#include "m50-standin.h"

#define JUMP_TO_SELF 0x0000006f
/* An opcode with its funct3 */
#define KIND_MASK 0x707f
#define ADDI      0x0013
#define SLLI      0x1013
#define SW        0x2023
#define LUI       0x37

M50KernelFault m50_riscv_run(M50Kernel *k, uint64_t code, uint64_t code_len,
                             M50Lookup *lookup, void *opaque)
{
    uint64_t x[32] = { 0 };

    for (uint64_t at = 0; at + 4 <= code_len; at += 4) {
        const void *text = lookup(opaque, code + at, 4);
        uint32_t insn = text ? ldl_le_p(text) : 0;
        unsigned rd = extract32(insn, 7, 5);
        uint64_t rs1 = x[extract32(insn, 15, 5)];

        if (insn == JUMP_TO_SELF) {
            k->opcode = M50_OP_HANG;
            return M50_KERNEL_OK;
        } else if (extract32(insn, 0, 7) == LUI) {
            x[rd] = (int32_t)(insn & ~0xfff);
        } else if ((insn & KIND_MASK) == ADDI) {
            x[rd] = rs1 + sextract32(insn, 20, 12);
        } else if ((insn & KIND_MASK) == SLLI && !(insn >> 26)) {
            x[rd] = rs1 << extract32(insn, 20, 6);
        } else if ((insn & KIND_MASK) == SW) {
            uint64_t addr = rs1 + sextract32(insn, 25, 7) * 32 + rd;
            void *word =
                addr % 4 || addr + 4 < addr ? NULL : lookup(opaque, addr, 4);

            if (!word) {
                return M50_KERNEL_BAD_ADDRESS;
            }
            stl_le_p(word, x[extract32(insn, 20, 5)]);
        } else {
            break;
        }
        x[0] = 0;
    }
    return M50_KERNEL_BAD_CODE;
}
