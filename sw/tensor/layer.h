/* Every operator is a case of one general layer: pad, convolve, pool, requantise. */
#pragma once

#include <coosca/tensor.h>
#include <stddef.h>

struct layer {
    const int8_t *input;
    long height, width, channels;
    intptr_t row_step; /* bytes from one row of the input to the next */
    struct tensor_padding padding;

    const int8_t *weights; /* NULL passes each channel through, under a kernel of 1 by 1 */
    long filters;
    struct tensor_window kernel;

    struct tensor_window pool;
    bool adds; /* the pool's window, instead of taking its greatest */

    const struct tensor_requantise *requantise; /* NULL gives 32-bit sums */
    bool scale_per_filter, scale_per_row;       /* the row within the pool's window */

    void *output;
    long out_height, out_width;
};

/* How many positions `count` windows cover. */
static inline long span(long count, long window, long stride) {
    return (count - 1) * stride + window;
}
static inline long least(long a, long b) { return a < b ? a : b; }
static inline long most(long a, long b) { return a > b ? a : b; }
static inline long divide_up(long a, long b) { return (a + b - 1) / b; }
static inline long element_bytes(const struct layer *layer) { return layer->requantise ? 1 : 4; }

void tensor_run_plain(const struct layer *layer);

/* Does nothing and gives false if the layer does not suit the accelerator. */
bool tensor_run_tiled(const struct layer *layer);
