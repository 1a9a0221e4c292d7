/* A layer on the accelerator. While the array works on one tile, the one before it is finished
   and stored, and the one after it is loaded into the other half of each area. */
#include <stdio.h>
#include <stdlib.h>

#include "tiles.h"

static void measure(const struct job *job, struct step *step) {
    const struct layer *layer = job->layer;
    struct tile *size = &step->size;
    size->height = least(job->tile.height, layer->out_height - step->at.y);
    size->width = least(job->tile.width, layer->out_width - step->at.x);
    size->filters = least(job->tile.filters, layer->filters - step->at.filter);
    size->channels = size->filters;
    if (layer->weights)
        size->channels = least(job->tile.channels, layer->channels - step->at.channel);
    step->extent = extent_of(layer, size);
}

static bool completes_sums(const struct job *job, const struct step *step) {
    return !job->layer->weights || step->at.channel + step->size.channels == job->layer->channels;
}

/* Channels turn fastest and filters slowest, so that weights stay for as long as they can. */
static bool advance(const struct job *job, const struct step *now, struct step *next) {
    const struct layer *layer = job->layer;
    next->at = now->at;
    next->buffers = now->buffers;
    if (!completes_sums(job, now)) {
        next->at.channel += now->size.channels;
    } else {
        next->at.channel = 0;
        next->buffers.sums ^= HALF_OF_SUMS;
        if ((next->at.x += now->size.width) == layer->out_width) {
            next->at.x = 0;
            if ((next->at.y += now->size.height) == layer->out_height) {
                next->at.y = 0;
                if ((next->at.filter += now->size.filters) == layer->filters) return false;
            }
        }
    }
    measure(job, next);
    return true;
}

static bool needs_scales(const struct layer *layer, const struct step *step) {
    const bool first_tile = !step->at.y && !step->at.x && !step->at.channel;
    return layer->requantise && first_tile && (layer->scale_per_filter || !step->at.filter);
}

/* Loads what `step` needs and `before` did not have. */
static void load(const struct job *job, struct step *step, const struct step *before) {
    const bool moved = step->at.y != before->at.y || step->at.x != before->at.x;
    const bool new_channels = step->at.channel != before->at.channel;
    const bool new_filters = step->at.filter != before->at.filter;
    if (job->layer->weights && (new_channels || new_filters)) tensor_load_weights(job, step);
    if (moved || new_channels || (new_filters && !job->layer->weights))
        tensor_load_inputs(job, step);
}

static void multiply(const struct job *job, const struct step *step) {
    const struct layer *layer = job->layer;
    const long channels = step->size.channels, row_bytes = step->extent.in_width * channels;
    const long run = layer->weights ? layer->kernel.width * channels : least(COLUMNS, channels);

    /* A row of the kernel that meets only zeros, all over the tile, adds nothing. */
    long first_tap = 0, end_tap = layer->kernel.height;
    if (!layer->padding.value) {
        const long top = top_of(layer, step), bottom = top + step->extent.in_height - end_tap;
        first_tap = least(most(-bottom, 0), end_tap - 1);
        end_tap = most(least(layer->height - top, end_tap), first_tap + 1);
    }
    scratchpad_multiply(&(struct scratchpad_multiply){
        .inputs = step->buffers.inputs + first_tap * row_bytes,
        .x_step = channels * layer->kernel.stride_x,
        .y_step = row_bytes * layer->kernel.stride_y,
        .tap_step = row_bytes,
        .weights = step->buffers.weights + first_tap * run * step->size.filters,
        .weight_step = layer->weights ? step->size.filters : COLUMNS,
        .run = run,
        .taps = end_tap - first_tap,
        .width = step->extent.sum_width,
        .height = step->extent.sum_height,
        .groups = step->extent.groups,
        .sums = step->buffers.sums,
        .accumulate = step->at.channel != 0,
        .diagonal = !layer->weights,
        .after = AFTER_DMA,
    });
}

static void finish(const struct job *job, const struct step *step, unsigned after) {
    static const struct tensor_requantise none;
    const struct layer *layer = job->layer;
    const struct tensor_requantise *requantise = layer->requantise ? layer->requantise : &none;
    const long pixel = step->extent.groups * COLUMNS, row = step->extent.sum_width * pixel;
    scratchpad_finish(&(struct scratchpad_finish){
        .sums = step->buffers.sums * COLUMNS,
        .x_step = pixel * layer->pool.stride_x,
        .y_step = row * layer->pool.stride_y,
        .window_x_step = pixel,
        .window_y_step = row,
        .window_width = layer->pool.width,
        .window_height = layer->pool.height,
        .channels = step->size.filters,
        .width = step->size.width,
        .height = step->size.height,
        .scales = step->buffers.scales,
        .scale_step = layer->scale_per_filter * sizeof(struct tensor_scale),
        .scale_y_step = layer->scale_per_row * sizeof(struct tensor_scale),
        .outputs = job->first[SCRATCHPAD_OUTPUTS],
        .zero_point = requantise->zero_point,
        .lowest = requantise->lowest,
        .highest = requantise->highest,
        .raw = !layer->requantise,
        .add = layer->adds,
        .after = after,
    });
}

static void run_steps(const struct job *job) {
    const struct layer *layer = job->layer;
    struct step steps[3] = {{.buffers.weights = job->first[SCRATCHPAD_WEIGHTS]}};
    struct step *now = &steps[0], *next = &steps[1], *before = &steps[2];
    measure(job, now);
    if (layer->weights) tensor_load_weights(job, now);
    else tensor_make_identity(now->buffers.weights);
    tensor_load_inputs(job, now);

    for (bool more = true, have_sums = false; more;) {
        multiply(job, now);
        if (have_sums) finish(job, before, 0);
        if (needs_scales(layer, now)) tensor_load_scales(job, now);
        if ((more = advance(job, now, next))) load(job, next, now);
        if (have_sums) tensor_store_tile(job, before);
        have_sums = completes_sums(job, now);
        struct step *spare = before;
        before = now, now = next, next = spare;
    }
    finish(job, before, AFTER_ALL);
    tensor_store_tile(job, before);
}

bool tensor_run_tiled(const struct layer *layer) {
    const long out_bytes =
        layer->out_height * layer->out_width * layer->filters * element_bytes(layer);
    if (layer->channels <= 0 || layer->height <= 0 || layer->width <= 0) return false;
    /* DMA reaches only RAM. A wild pointer then traps in plain C, as it would on any design. */
    const uintptr_t last_row = (uintptr_t)layer->input + (layer->height - 1) * layer->row_step;
    if (!in_ram((uintptr_t)layer->input, 1) || !in_ram(last_row, layer->width * layer->channels) ||
        !in_ram((uintptr_t)layer->output, out_bytes) ||
        (layer->weights && !in_ram((uintptr_t)layer->weights, 1)))
        return false;

    struct job job;
    job.layer = layer;
    for (int area = 0; area < SCRATCHPAD_AREAS; area++) {
        job.first[area] = scratchpad_allocate(area, 0);
        /* A tile is stored before the next is finished, so the outputs need only one buffer. */
        job.half[area] = scratchpad_room(area) >> (area != SCRATCHPAD_OUTPUTS);
    }
    if (!tensor_plan(layer, job.half, &job.tile)) return false;
    job.output = tensor_open_output(layer->output, out_bytes);

    run_steps(&job);
    if (scratchpad_wait()) {
        fputs("An operator failed: an operand is outside RAM, or a scratchpad call was wrong.\n",
              stderr);
        abort();
    }
    tensor_close_output(&job.output);
    return true;
}
