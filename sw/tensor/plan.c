/* Picks a layer's tile from its shape and the room in the scratchpad. */
#include "tiles.h"

enum {
    ROWS = ACCELERATOR_MACS / COLUMNS, /* With fewer pixels, the array waits for weights. */
    GOOD_PIXELS = 32,                  /* With these, fetching weights from RAM is hidden too. */
    /* Nothing overlaps the first tile's load and the last one's store, so there should be many
       tiles. But each must last longer than the core takes to queue the next. */
    ENOUGH_STEPS = 48,
    SHORTEST_STEP = 2000,
};

static long pixels_of(const struct layer *layer, const struct tile *tile) {
    const struct extent extent = extent_of(layer, tile);
    return extent.sum_height * extent.sum_width;
}

static long input_pixels_of(const struct layer *layer, const struct tile *tile) {
    const struct extent extent = extent_of(layer, tile);
    return extent.in_height * extent.in_width;
}

static bool halve(long *size, long unit) {
    if (*size <= unit) return false;
    *size = divide_up(*size, 2 * unit) * unit;
    return true;
}

/* Whole rows are the cheapest to copy, so they go last. */
static bool halve_pixels(struct tile *tile) {
    return halve(&tile->height, 1) || halve(&tile->width, 1);
}

/* The most output pixels whose sums take no more than `pixels` places. */
static bool fit_pixels(const struct layer *layer, long pixels, struct tile *tile) {
    const struct tensor_window *pool = &layer->pool;
    if (pixels < (long)pool->height * pool->width) return false;
    tile->width =
        least(layer->out_width, (pixels / pool->height - pool->width) / pool->stride_x + 1);
    const long rows = pixels / span(tile->width, pool->width, pool->stride_x);
    tile->height = least(layer->out_height, (rows - pool->height) / pool->stride_y + 1);
    return true;
}

/* Shrinks `size` so that the last piece of `whole` is about as large as the others. */
static void even_out(long *size, long whole, long unit) {
    if (*size < whole && *size >= unit) {
        const long pieces = divide_up(whole, *size / unit * unit);
        *size = divide_up(whole, pieces * unit) * unit;
    }
}

/* Chooses the pixels and channels that go with the tile's filters. */
static bool fit(const struct layer *layer, const long *room, struct tile *tile) {
    const long groups = divide_up(tile->filters, COLUMNS);
    const long taps = (long)layer->kernel.height * layer->kernel.width;
    const long channels = layer->weights ? layer->channels : tile->filters;
    const long by_weights =
        layer->weights ? room[SCRATCHPAD_WEIGHTS] / (taps * tile->filters) : channels;
    if (!by_weights || !fit_pixels(layer, HALF_OF_SUMS / groups, tile)) return false;
    const long pixel_bytes = tile->filters * element_bytes(layer);
    while (tile->height * tile->width * pixel_bytes > room[SCRATCHPAD_OUTPUTS])
        if (!halve_pixels(tile)) return false;

    /* All the channels at once if they can be, for then the weights stay from tile to tile. */
    struct tile whole = *tile;
    const long fewest = layer->weights ? least(ROWS, pixels_of(layer, tile)) : 1;
    while (input_pixels_of(layer, &whole) * channels > room[SCRATCHPAD_INPUTS] &&
           halve_pixels(&whole))
        continue;
    if (by_weights >= channels && pixels_of(layer, &whole) >= fewest &&
        input_pixels_of(layer, &whole) * channels <= room[SCRATCHPAD_INPUTS]) {
        *tile = whole;
        tile->channels = channels;
        return true;
    }
    if (!layer->weights) return false;

    while ((pixels_of(layer, tile) >= 2 * GOOD_PIXELS ||
            input_pixels_of(layer, tile) * least(ROWS, channels) > room[SCRATCHPAD_INPUTS]) &&
           halve_pixels(tile))
        continue;
    const long by_inputs = room[SCRATCHPAD_INPUTS] / input_pixels_of(layer, tile);
    tile->channels = least(channels, least(by_inputs, by_weights));
    even_out(&tile->channels, channels, ROWS);
    return tile->channels > 0;
}

static void make_enough_steps(const struct layer *layer, struct tile *tile) {
    const long taps = (long)layer->kernel.height * layer->kernel.width;
    const long groups = divide_up(tile->filters, COLUMNS);
    /* A tile that only passes its channels through goes at the pace of the finishing engine. */
    const long per_pixel = layer->weights ? groups * taps * tile->channels / ROWS : tile->filters;
    const long passes = divide_up(layer->filters, tile->filters) *
                        (layer->weights ? divide_up(layer->channels, tile->channels) : 1);
    for (;;) {
        const long pixels = pixels_of(layer, tile);
        const long steps = passes * divide_up(layer->out_height, tile->height) *
                           divide_up(layer->out_width, tile->width);
        if (steps >= ENOUGH_STEPS || pixels < 2 * ROWS) return;
        if (pixels * per_pixel < 2 * SHORTEST_STEP || !halve_pixels(tile)) return;
    }
}

bool tensor_plan(const struct layer *layer, const long *room, struct tile *tile) {
    *tile = (struct tile){.height = layer->out_height, .width = layer->out_width};
    const long window = (long)layer->pool.height * layer->pool.width;
    const long pixels = most(window, least(pixels_of(layer, tile), GOOD_PIXELS));
    if (pixels > HALF_OF_SUMS) return false;
    tile->filters = least(layer->filters, HALF_OF_SUMS / pixels * COLUMNS);

    const long scales = room[SCRATCHPAD_CHANNELS] / (long)sizeof(struct tensor_scale);
    if (layer->requantise && scales < 1 + layer->scale_per_row) return false;
    if (layer->requantise && layer->scale_per_filter) tile->filters = least(tile->filters, scales);
    if (layer->weights) { /* Leave room for a few whole blocks of weights. */
        const long rows =
            (long)layer->kernel.height * layer->kernel.width * least(layer->channels, 2 * ROWS);
        tile->filters = least(tile->filters, most(room[SCRATCHPAD_WEIGHTS] / rows, COLUMNS));
    } else if (room[SCRATCHPAD_WEIGHTS] < COLUMNS * COLUMNS) {
        return false;
    }
    even_out(&tile->filters, layer->filters, COLUMNS);

    while (!fit(layer, room, tile))
        if (!halve(&tile->filters, COLUMNS) && !halve(&tile->filters, 1)) return false;
    make_enough_steps(layer, tile);
    even_out(&tile->height, layer->out_height, 1);
    even_out(&tile->width, layer->out_width, 1);
    return true;
}
