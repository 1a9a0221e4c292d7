/* If the core wrote a variable in the same cache line as the output's first or last bytes, the
   line's write-back would undo what DMA put there. So those bytes go to lines of our own, and the
   core moves them at the end. */
#include <string.h>

#include "tiles.h"

static _Alignas(LINE) int8_t head[LINE], tail[LINE];

struct output tensor_open_output(void *array, long bytes) {
    const long begin = (long)array, end = begin + bytes;
    const long own_begin = least((begin + LINE - 1) & -LINE, end);
    return (struct output){begin, own_begin, most(end & -LINE, own_begin), end};
}

/* Copies what a row at `to` has between `low` and `high`. The byte at `low` goes to `home`. */
static void store_part(struct scratchpad_copy row, long to, long low, long high, void *home) {
    const long begin = most(to, low), end = least(to + row.bytes, high);
    if (begin >= end) return;
    row.rows = 1;
    row.place += begin - to;
    row.bytes = end - begin;
    scratchpad_copy_out(&row, (int8_t *)home + (begin - low));
}

static void store_row(const struct output *output, const struct scratchpad_copy *copy, uintptr_t to,
                      long index) {
    struct scratchpad_copy row = *copy;
    row.place += index * copy->place_step;
    to += index * copy->memory_step;
    store_part(row, to, output->begin, output->own_begin, head);
    store_part(row, to, output->own_begin, output->own_end, (void *)output->own_begin);
    store_part(row, to, output->own_end, output->end, tail);
}

void tensor_store(const struct output *output, struct scratchpad_copy *copy, uintptr_t to) {
    if (copy->memory_step == copy->bytes) {
        copy->bytes *= copy->rows;
        copy->rows = 1;
    }
    for (; copy->rows && to < output->own_begin; copy->rows--) {
        store_row(output, copy, to, 0);
        copy->place += copy->place_step;
        to += copy->memory_step;
    }
    while (copy->rows && to + (copy->rows - 1) * copy->memory_step + copy->bytes > output->own_end)
        store_row(output, copy, to, --copy->rows);
    if (copy->rows) scratchpad_copy_out(copy, (void *)to);
}

void tensor_close_output(const struct output *output) {
    memcpy((void *)output->begin, head, output->own_begin - output->begin);
    memcpy((void *)output->own_end, tail, output->end - output->own_end);
}
