/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: decodes a stand-in kernel and checks all that it can reach.
 *
 * The operators check nothing, so every bound that they rely on is made here.
 */
#include <stdbool.h>
#include <string.h>

#include "m50-standin.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "operators use the guest's little-endian data in place");

#define SIZE_LIMIT   (1ull << 31)
#define COPY_LIMIT   (1ull << 40)
#define MAX_TERMS    (1ull << 24)
#define MAX_DELAY_US 3600000000ull

typedef struct Decoder {
    M50Kernel *k;
    M50Lookup *lookup;
    void *opaque;
    M50KernelFault fault; /* the first; no lookup follows it */
    uint64_t dst_len;
} Decoder;

static const uint8_t argument_count[M50_OP_COUNT] = {
    [M50_OP_DELAY] = 1,    [M50_OP_COPY] = 3,     [M50_OP_RELU] = 3,
    [M50_OP_ADD] = 21,     [M50_OP_MUL] = 21,     [M50_OP_TRANSPOSE] = 14,
    [M50_OP_MATMUL] = 22,  [M50_OP_SOFTMAX] = 5,  [M50_OP_CONV] = 20,
    [M50_OP_MAXPOOL] = 16, [M50_OP_AVGPOOL] = 19, [M50_OP_SEND] = 3,
    [M50_OP_RECV] = 3,
};

static bool require(Decoder *d, bool ok, M50KernelFault fault)
{
    if (!ok && !d->fault) {
        d->fault = fault;
    }
    return !d->fault;
}

static bool valid(Decoder *d, bool ok)
{
    return require(d, ok, M50_KERNEL_BAD_ARGUMENT);
}

/* Checks that @count arguments from @first on are sizes of at least @min. */
static bool sizes(Decoder *d, const uint64_t *first, int count, uint64_t min)
{
    for (int i = 0; i < count; i++) {
        valid(d, first[i] >= min && first[i] < SIZE_LIMIT);
    }
    return !d->fault;
}

static uint64_t product(Decoder *d, const uint64_t *size, int rank)
{
    uint64_t total = 1;

    if (!sizes(d, size, rank, 0)) {
        return 0;
    }
    /* Saturate rather than stop: a later size may still be 0. */
    for (int i = 0; i < rank; i++) {
        total = (total < SIZE_LIMIT ? total : SIZE_LIMIT) * size[i];
    }
    return valid(d, total < SIZE_LIMIT) ? total : 0;
}

#define PRODUCT(d, ...)                                                        \
    product(d, (const uint64_t[]){ __VA_ARGS__ },                              \
            sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))

/* Elements from the first to the last that a strided input reaches */
static uint64_t extent(Decoder *d, const uint64_t *shape,
                       const uint64_t *stride)
{
    uint64_t span = 1;

    if (!sizes(d, stride, M50_RANK, 0) || !sizes(d, shape, M50_RANK, 0)) {
        return 0;
    }
    for (int i = 0; i < M50_RANK; i++) {
        if (!shape[i]) {
            return 0;
        }
        span += (shape[i] - 1) * stride[i];
        span = span < COPY_LIMIT ? span : COPY_LIMIT;
    }
    return span;
}

static uint64_t element_size(const Decoder *d)
{
    return d->k->opcode == M50_OP_COPY || m50_kernel_transfers(d->k)
               ? 1
               : sizeof(float);
}

static void *map(Decoder *d, uint64_t addr, uint64_t len)
{
    void *host;

    if (!len || !require(d, addr % element_size(d) == 0 && addr + len > addr,
                         M50_KERNEL_BAD_ADDRESS)) {
        return NULL;
    }
    host = d->lookup(d->opaque, addr, len);
    require(d, host, M50_KERNEL_BAD_ADDRESS);
    return host;
}

static void output(Decoder *d, uint64_t elements)
{
    d->dst_len = elements * element_size(d);
    d->k->dst = map(d, d->k->args.flat.dst, d->dst_len);
    d->k->items = elements;
}

static void input(Decoder *d, int index, uint64_t addr, uint64_t elements)
{
    M50Kernel *k = d->k;
    uint64_t dst = k->args.flat.dst, len = elements * element_size(d);
    bool in_place =
        addr == dst && (k->opcode == M50_OP_COPY || k->opcode == M50_OP_RELU);

    if (!d->dst_len || !len) {
        return;
    }
    k->src[index] = map(d, addr, len);
    require(d, in_place || addr + len <= dst || dst + d->dst_len <= addr,
            M50_KERNEL_OVERLAP);
}

static void terms(Decoder *d, uint64_t count)
{
    valid(d, count <= MAX_TERMS);
    d->k->cost += count;
}

static void decode_matmul(Decoder *d)
{
    const M50Args *a = &d->k->args;
    uint64_t shape[M50_RANK];

    terms(d, a->matmul.k);
    output(d, product(d, a->matmul.shape, M50_RANK));

    memcpy(shape, a->matmul.shape, sizeof(shape));
    shape[M50_RANK - 1] = a->matmul.k;
    input(d, 0, a->matmul.a, extent(d, shape, a->matmul.a_stride));

    memcpy(shape, a->matmul.shape, sizeof(shape));
    shape[M50_RANK - 2] = a->matmul.k;
    input(d, 1, a->matmul.b, extent(d, shape, a->matmul.b_stride));
}

static void decode_softmax(Decoder *d)
{
    M50Kernel *k = d->k;
    const M50Args *a = &k->args;
    uint64_t count =
        PRODUCT(d, a->softmax.outer, a->softmax.axis, a->softmax.inner);

    terms(d, a->softmax.axis);
    k->cost *= 16; /* two exponentials a term */
    output(d, count);
    input(d, 0, a->softmax.src, count);
    k->items = count ? count / a->softmax.axis : 0;
}

static void decode_window(Decoder *d)
{
    const struct M50Window *w = &d->k->args.window;
    bool conv = d->k->opcode == M50_OP_CONV;
    uint64_t depth = 1;

    sizes(d, w->size, 2, 1);
    sizes(d, w->stride, 2, 1);
    sizes(d, w->dilation, 2, 1);
    sizes(d, w->pad, 2, 0);
    if (!conv) {
        sizes(d, w->pad_end, 2, 0);
        valid(d, w->count_pad <= 1);
    } else if (sizes(d, &w->groups, 1, 1)) {
        valid(d, w->c % w->groups == 0 && w->m % w->groups == 0);
        depth = w->c / w->groups;
    }
    terms(d, PRODUCT(d, depth, w->size[0], w->size[1]));

    output(d, PRODUCT(d, w->n, conv ? w->m : w->c, w->out[0], w->out[1]));
    input(d, 0, w->src, PRODUCT(d, w->n, w->c, w->in[0], w->in[1]));
    if (conv) {
        input(d, 1, w->weights,
              PRODUCT(d, w->m, depth, w->size[0], w->size[1]));
        input(d, 2, w->bias, w->bias ? PRODUCT(d, w->m) : 0);
    }
}

static void decode_operands(Decoder *d)
{
    M50Kernel *k = d->k;
    const M50Args *a = &k->args;

    /* Finding an item's operands takes a division for each axis. */
    k->cost = 32;

    switch (k->opcode) {
    case M50_OP_DELAY:
        valid(d, a->delay_us <= MAX_DELAY_US);
        break;
    case M50_OP_COPY:
    case M50_OP_RELU:
        k->cost = 1;
        if (valid(d, a->flat.count < (k->opcode == M50_OP_COPY ? COPY_LIMIT
                                                               : SIZE_LIMIT))) {
            output(d, a->flat.count);
            input(d, 0, a->flat.src, a->flat.count);
        }
        break;
    case M50_OP_ADD:
    case M50_OP_MUL:
        output(d, product(d, a->binary.shape, M50_RANK));
        input(d, 0, a->binary.a,
              extent(d, a->binary.shape, a->binary.a_stride));
        input(d, 1, a->binary.b,
              extent(d, a->binary.shape, a->binary.b_stride));
        break;
    case M50_OP_TRANSPOSE:
        output(d, product(d, a->transpose.shape, M50_RANK));
        input(d, 0, a->transpose.src,
              extent(d, a->transpose.shape, a->transpose.stride));
        break;
    case M50_OP_MATMUL:
        decode_matmul(d);
        break;
    case M50_OP_SOFTMAX:
        decode_softmax(d);
        break;
    case M50_OP_CONV:
    case M50_OP_MAXPOOL:
    case M50_OP_AVGPOOL:
        decode_window(d);
        break;
    case M50_OP_SEND:
    case M50_OP_RECV:
        k->cost = 1;
        if (valid(d, a->transfer.side <= M50_RIGHT &&
                         a->transfer.count < COPY_LIMIT)) {
            output(d, a->transfer.count);
        }
        break;
    default:
        break;
    }
}

/* Copies, since code and parameters may have any alignment. */
static bool fetch(const Decoder *d, void *to, uint64_t addr, uint64_t len)
{
    const void *from =
        addr + len > addr ? d->lookup(d->opaque, addr, len) : NULL;

    if (from) {
        memcpy(to, from, len);
    }
    return from;
}

M50KernelFault m50_kernel_decode(M50Kernel *k, uint64_t code, uint64_t code_len,
                                 uint64_t params, M50Lookup *lookup,
                                 void *opaque)
{
    Decoder d = { .k = k, .lookup = lookup, .opaque = opaque };
    struct {
        char magic[4];
        uint16_t version, opcode;
    } text;
    struct {
        uint64_t zero, count;
        M50Args args;
    } block = { 0 };
    uint64_t count;

    memset(k, 0, sizeof(*k));
    if (code_len < sizeof(text) || !fetch(&d, &text, code, sizeof(text)) ||
        memcmp(text.magic, "M50S", sizeof(text.magic)) != 0 ||
        text.version != 1) {
        return M50_KERNEL_BAD_CODE;
    }
    if (text.opcode >= M50_OP_COUNT) {
        return M50_KERNEL_BAD_OPCODE;
    }
    count = argument_count[text.opcode];
    if (!fetch(&d, &block, params, (2 + count) * sizeof(uint64_t)) ||
        block.zero || block.count != count) {
        return M50_KERNEL_BAD_PARAMS;
    }
    k->opcode = text.opcode;
    k->args = block.args;
    decode_operands(&d);
    return d.fault;
}
