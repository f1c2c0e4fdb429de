/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: the arithmetic of the stand-in operators.
 *
 * Each item of an output is computed alone, so any split among tiles and time
 * slices gives the same bits.
 */
#include <math.h>
#include <string.h>

#include "m50-standin.h"

/* The part of a window, along one axis, that lies within some range */
typedef struct Taps {
    uint64_t first; /* index in the window */
    uint64_t count;
    uint64_t at; /* position of the first, from the range's start */
} Taps;

/* Where output item @i lies in an input, over the outer @rank axes */
static uint64_t strided(uint64_t i, const uint64_t *shape,
                        const uint64_t *stride, int rank)
{
    uint64_t offset = 0;

    for (int axis = rank - 1; axis >= 0 && i; axis--) {
        offset += i % shape[axis] * stride[axis];
        i /= shape[axis];
    }
    return offset;
}

static float binary(const M50Kernel *k, uint64_t i)
{
    const M50Args *args = &k->args;
    const float *a = k->src[0], *b = k->src[1];
    const uint64_t *shape = args->binary.shape;
    float x = a[strided(i, shape, args->binary.a_stride, M50_RANK)];
    float y = b[strided(i, shape, args->binary.b_stride, M50_RANK)];

    return k->opcode == M50_OP_ADD ? x + y : x * y;
}

static float matmul(const M50Kernel *k, uint64_t i)
{
    const float *a = k->src[0], *b = k->src[1];
    const uint64_t *shape = k->args.matmul.shape;
    const uint64_t *a_stride = k->args.matmul.a_stride;
    const uint64_t *b_stride = k->args.matmul.b_stride;
    uint64_t row = i / shape[5], column = i % shape[5];
    uint64_t at_a = strided(row, shape, a_stride, 5);
    uint64_t at_b =
        strided(row / shape[4], shape, b_stride, 4) + column * b_stride[5];
    double sum = 0;

    for (uint64_t n = 0; n < k->args.matmul.k; n++) {
        sum += (double)a[at_a + n * a_stride[5]] * b[at_b + n * b_stride[4]];
    }
    return (float)sum;
}

static void softmax(const M50Kernel *k, uint64_t i)
{
    uint64_t inner = k->args.softmax.inner;
    uint64_t span = k->args.softmax.axis * inner;
    uint64_t start = i / inner * span + i % inner;
    const float *src = k->src[0];
    float *dst = k->dst;
    double top = -INFINITY, sum = 0;

    for (uint64_t at = start; at < start + span; at += inner) {
        top = src[at] > top ? src[at] : top;
    }
    for (uint64_t at = start; at < start + span; at += inner) {
        sum += exp(src[at] - top);
    }
    for (uint64_t at = start; at < start + span; at += inner) {
        dst[at] = (float)(exp(src[at] - top) / sum);
    }
}

/* Clips the window of output @out to @length positions after @skip others. */
static Taps clip(const struct M50Window *w, int axis, uint64_t out,
                 uint64_t skip, uint64_t length)
{
    uint64_t start = out * w->stride[axis], step = w->dilation[axis];
    uint64_t first = 0, end = w->size[axis];

    if (start >= skip + length) {
        return (Taps){ 0 };
    }
    if (start < skip) {
        first = (skip - start + step - 1) / step;
    }
    if (start + (end - 1) * step >= skip + length) {
        end = (skip + length - start + step - 1) / step;
    }
    if (first >= end) {
        return (Taps){ 0 };
    }
    return (Taps){ first, end - first, start + first * step - skip };
}

static Taps in_input(const struct M50Window *w, int axis, uint64_t out)
{
    return clip(w, axis, out, w->pad[axis], w->in[axis]);
}

static Taps in_padded(const struct M50Window *w, int axis, uint64_t out)
{
    return clip(w, axis, out, 0, w->pad[axis] + w->in[axis] + w->pad_end[axis]);
}

static float conv(const M50Kernel *k, uint64_t i)
{
    const struct M50Window *w = &k->args.window;
    const float *src = k->src[0], *weights = k->src[1], *bias = k->src[2];
    Taps rows = in_input(w, 0, i / w->out[1] % w->out[0]);
    Taps columns = in_input(w, 1, i % w->out[1]);
    uint64_t plane = i / w->out[1] / w->out[0], m = plane % w->m;
    uint64_t depth = w->c / w->groups;
    uint64_t channel = plane / w->m * w->c + m / (w->m / w->groups) * depth;
    double sum = bias ? bias[m] : 0;

    for (uint64_t c = 0; c < depth; c++) {
        for (uint64_t y = 0; y < rows.count; y++) {
            uint64_t in =
                ((channel + c) * w->in[0] + rows.at + y * w->dilation[0]) *
                    w->in[1] +
                columns.at;
            uint64_t tap =
                ((m * depth + c) * w->size[0] + rows.first + y) * w->size[1] +
                columns.first;

            for (uint64_t x = 0; x < columns.count; x++) {
                sum += (double)src[in + x * w->dilation[1]] * weights[tap + x];
            }
        }
    }
    return (float)sum;
}

static float pool(const M50Kernel *k, uint64_t i)
{
    const struct M50Window *w = &k->args.window;
    const float *src = k->src[0];
    uint64_t oy = i / w->out[1] % w->out[0], ox = i % w->out[1];
    uint64_t plane = i / w->out[1] / w->out[0], count;
    Taps rows = in_input(w, 0, oy), columns = in_input(w, 1, ox);
    float top = -INFINITY;
    double sum = 0;

    for (uint64_t y = 0; y < rows.count; y++) {
        uint64_t in =
            (plane * w->in[0] + rows.at + y * w->dilation[0]) * w->in[1] +
            columns.at;

        for (uint64_t x = 0; x < columns.count; x++) {
            float value = src[in + x * w->dilation[1]];

            top = value > top || isnan(value) ? value : top;
            sum += value;
        }
    }
    if (k->opcode == M50_OP_MAXPOOL) {
        return top;
    }
    count = w->count_pad ? in_padded(w, 0, oy).count * in_padded(w, 1, ox).count
                         : rows.count * columns.count;
    return count ? (float)(sum / (double)count) : 0;
}

static float element(const M50Kernel *k, uint64_t i)
{
    const float *src = k->src[0];

    switch (k->opcode) {
    case M50_OP_RELU:
        return src[i] < 0 ? 0 : src[i];
    case M50_OP_ADD:
    case M50_OP_MUL:
        return binary(k, i);
    case M50_OP_TRANSPOSE:
        return src[strided(i, k->args.transpose.shape, k->args.transpose.stride,
                           M50_RANK)];
    case M50_OP_MATMUL:
        return matmul(k, i);
    case M50_OP_CONV:
        return conv(k, i);
    default:
        return pool(k, i);
    }
}

void m50_kernel_run(const M50Kernel *k, uint64_t first, uint64_t end)
{
    if (first >= end) {
        return;
    }
    if (k->opcode == M50_OP_COPY) {
        memmove((char *)k->dst + first, (const char *)k->src[0] + first,
                end - first);
        return;
    }
    for (uint64_t i = first; i < end; i++) {
        if (k->opcode == M50_OP_SOFTMAX) {
            softmax(k, i);
        } else {
            ((float *)k->dst)[i] = element(k, i);
        }
    }
}
