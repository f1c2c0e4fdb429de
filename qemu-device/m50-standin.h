/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: the stand-in operators of Documentation/standin.rst.
 *
 * Nothing here depends on QEMU, so that it can be tested and fuzzed alone.
 */
#ifndef M50_STANDIN_H
#define M50_STANDIN_H

#include <stdbool.h>
#include <stdint.h>

#define M50_RANK 6

typedef enum M50Opcode {
    M50_OP_NOP,
    M50_OP_DELAY,
    M50_OP_HANG,
    M50_OP_COPY,
    M50_OP_RELU,
    M50_OP_ADD,
    M50_OP_MUL,
    M50_OP_TRANSPOSE,
    M50_OP_MATMUL,
    M50_OP_SOFTMAX,
    M50_OP_CONV,
    M50_OP_MAXPOOL,
    M50_OP_AVGPOOL,
    M50_OP_SEND,
    M50_OP_RECV,
    M50_OP_COUNT,
} M50Opcode;

typedef enum M50SideId {
    M50_LEFT,
    M50_RIGHT,
} M50SideId;

/* The guest reads these values from the error registers. */
typedef enum M50KernelFault {
    M50_KERNEL_OK,
    M50_KERNEL_BAD_CODE,
    M50_KERNEL_BAD_OPCODE,
    M50_KERNEL_BAD_PARAMS,
    M50_KERNEL_BAD_ARGUMENT,
    M50_KERNEL_BAD_ADDRESS,
    M50_KERNEL_OVERLAP,
    M50_KERNEL_BAD_DESCRIPTOR,
} M50KernelFault;

/* The arguments of each operator, in the order of the parameter block */
typedef union M50Args {
    uint64_t word[22];
    uint64_t delay_us;
    struct {
        uint64_t dst, src, count;
    } flat;
    struct {
        uint64_t data, side, count;
    } transfer;
    struct {
        uint64_t dst, a, b;
        uint64_t shape[M50_RANK], a_stride[M50_RANK], b_stride[M50_RANK];
    } binary;
    struct {
        uint64_t dst, src;
        uint64_t shape[M50_RANK], stride[M50_RANK];
    } transpose;
    struct {
        uint64_t dst, a, b;
        uint64_t shape[M50_RANK], k, a_stride[M50_RANK], b_stride[M50_RANK];
    } matmul;
    struct {
        uint64_t dst, src, outer, axis, inner;
    } softmax;
    struct M50Window {
        uint64_t dst, src, n, c;
        /* Rows, then columns */
        uint64_t in[2], out[2], size[2], stride[2], dilation[2], pad[2];
        union {
            struct {
                uint64_t weights, bias, m, groups;
            };
            struct {
                uint64_t pad_end[2], count_pad;
            };
        };
    } window;
} M50Args;

/* A checked kernel. It holds a copy of its arguments, which cannot change. */
typedef struct M50Kernel {
    M50Opcode opcode;
    M50Args args;
    void *dst;
    const void *src[3];
    uint64_t items; /* independent pieces of the output */
    uint64_t cost;  /* of one item, in about nanoseconds; at least 1 */
} M50Kernel;

/* Whether @k moves its items, bytes at @k->dst, over a chip link */
static inline bool m50_kernel_transfers(const M50Kernel *k)
{
    return k->opcode == M50_OP_SEND || k->opcode == M50_OP_RECV;
}

/* Returns @len > 0 bytes at the IPU's address @addr, or NULL if not memory. */
typedef void *M50Lookup(void *opaque, uint64_t addr, uint64_t len);

M50KernelFault m50_kernel_decode(M50Kernel *k, uint64_t code, uint64_t code_len,
                                 uint64_t params, M50Lookup *lookup,
                                 void *opaque);

/*
 * Runs code that is no stand-in kernel as RISC-V, up to a jump to itself. @k
 * then becomes a HANG. Running it again does no harm.
 */
M50KernelFault m50_riscv_run(M50Kernel *k, uint64_t code, uint64_t code_len,
                             M50Lookup *lookup, void *opaque);

/*
 * Computes items @first to @end - 1 of a kernel that decoded without fault, and
 * that is no transfer.
 */
void m50_kernel_run(const M50Kernel *k, uint64_t first, uint64_t end);

#endif
