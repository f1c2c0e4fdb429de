/* SPDX-License-Identifier: MIT */
/* libtcim: run models and raw kernels on the Houmo M50. */
#ifndef TCIM_TCIM_H
#define TCIM_TCIM_H

/**
 * DOC: Rules
 *
 * - Any thread may call any function. Calls on one module or stream take turns.
 * - A call that fails leaves its cause in tcim_last_error(), and its results
 *   untouched.
 * - Pointers must not be NULL unless the description allows it. The release
 *   functions all do.
 * - Handles may be released in any order: an object lives while another uses it.
 * - Objects that work together must come from the same &struct tcim_device.
 * - A forked child may use and release the handles that it inherits, which give it
 *   objects of its own. What device buffers hold stays with the parent.
 * - Signals do not end a wait. Use tcim_stream_wait() to wait in slices.
 * - A structure that the caller allocates keeps its size, and grows into its
 *   ``reserved`` words, where zero will always mean today's behaviour. The library
 *   zeroes them in a result, and gives TCIM_INVALID_ARGUMENT for an argument in
 *   which they are not zero. &struct tcim_layout has none, and will not grow.
 */

#include <tcim/buffer.h>
#include <tcim/device.h>
#include <tcim/launch.h>
#include <tcim/module.h>
#include <tcim/pool.h>
#include <tcim/prof.h>
#include <tcim/reset.h>
#include <tcim/split.h>
#include <tcim/status.h>
#include <tcim/stream.h>
#include <tcim/tensor.h>

#endif /* TCIM_TCIM_H */
