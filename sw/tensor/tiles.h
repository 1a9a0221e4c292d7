/* Cutting a layer into tiles that fit the scratchpad. */
#pragma once

#include <coosca/scratchpad.h>

#include "layer.h"

enum {
    COLUMNS = ACCELERATOR_COLUMNS,
    HALF_OF_SUMS = ACCELERATOR_SUM_ROWS / 2, /* in groups of COLUMNS */
    LINE = ACCELERATOR_CACHE_LINE ? ACCELERATOR_CACHE_LINE : 1,
};

/* A block of the output, and the input channels that one step adds into it. */
struct tile {
    long height, width, filters, channels;
};

/* What a tile takes. */
struct extent {
    long sum_height, sum_width, groups; /* before pooling */
    long in_height, in_width;
};

static inline struct extent extent_of(const struct layer *layer, const struct tile *tile) {
    const struct tensor_window *kernel = &layer->kernel, *pool = &layer->pool;
    const long height = span(tile->height, pool->height, pool->stride_y);
    const long width = span(tile->width, pool->width, pool->stride_x);
    return (struct extent){height, width, divide_up(tile->filters, COLUMNS),
                           span(height, kernel->height, kernel->stride_y),
                           span(width, kernel->width, kernel->stride_x)};
}

/* Chooses a tile, given a buffer's bytes in each area. False if not even the smallest fits. */
bool tensor_plan(const struct layer *layer, const long *buffer_bytes, struct tile *tile);

/* Copies out to an array whose first and last cache lines may hold other variables too. */
struct output {
    uintptr_t begin, own_begin, own_end, end; /* the lines in the middle are its own */
};
struct output tensor_open_output(void *array, long bytes);
void tensor_store(const struct output *output, struct scratchpad_copy *copy, uintptr_t to);
void tensor_close_output(const struct output *output); /* after scratchpad_wait */

static inline bool in_ram(uintptr_t address, uintptr_t bytes) {
    extern uintptr_t __ram_end;
    return address >= RAM_BASE && address <= __ram_end && bytes <= __ram_end - address;
}
