/* The accelerator's queue, the scratchpad's allocator, and care of the data cache. */
#include "tiles.h"

static const long area_bytes[SCRATCHPAD_AREAS] = {
    [SCRATCHPAD_INPUTS] = ACCELERATOR_INPUTS_BYTES,
    [SCRATCHPAD_WEIGHTS] = ACCELERATOR_WEIGHTS_BYTES,
    [SCRATCHPAD_CHANNELS] = ACCELERATOR_CHANNELS_BYTES,
    [SCRATCHPAD_OUTPUTS] = ACCELERATOR_OUTPUTS_BYTES,
};
static long allocated[SCRATCHPAD_AREAS];
static unsigned known_room; /* in the queue, which saves asking before every command */

long scratchpad_room(enum scratchpad_area area) { return area_bytes[area] - allocated[area]; }

long scratchpad_allocate(enum scratchpad_area area, long bytes) {
    if (bytes < 0 || bytes > scratchpad_room(area)) return -1;
    allocated[area] += bytes;
    return allocated[area] - bytes;
}

void scratchpad_free(enum scratchpad_area area, long place) {
    if (place >= 0 && place < allocated[area]) allocated[area] = place;
}

/* Commands. */

struct command {
    uint64_t words[4];
    uint64_t spilled; /* not 0 if a value was too large for its field */
};

static inline void put(struct command *command, int at, int bits, uint64_t value) {
    command->words[at / 64] |= value << at % 64;
    command->spilled |= value >> bits;
}
#define PUT(field, value) put(&command, ACCELERATOR_##field##_AT, ACCELERATOR_##field##_BITS, value)

__attribute__((always_inline)) static inline void submit(struct command command, int opcode,
                                                         unsigned after) {
    PUT(HEADER_OPCODE, opcode);
    PUT(HEADER_AFTER, tensor_options.double_buffer ? after : AFTER_ALL);
    while (!known_room) known_room = ACCELERATOR_ROOM;
    known_room--;
    __asm__ volatile("fence" : : : "memory");
    /* With no opcode, the accelerator reports a bad command. */
    ACCELERATOR_COMMAND_0 = command.spilled ? 0 : command.words[0];
    ACCELERATOR_COMMAND_1 = command.words[1];
    ACCELERATOR_COMMAND_2 = command.words[2];
    ACCELERATOR_COMMAND_3 = command.words[3];
}

/* A step that is never taken may be of any size. */
static inline long taken(long step, long count) { return count > 1 ? step : 0; }

void scratchpad_multiply(const struct scratchpad_multiply *multiply) {
    struct command command = {0};
    PUT(MULTIPLY_ACCUMULATE, multiply->accumulate);
    PUT(MULTIPLY_DIAGONAL, multiply->diagonal);
    PUT(MULTIPLY_INPUTS, multiply->inputs);
    PUT(MULTIPLY_X_STEP, taken(multiply->x_step, multiply->width));
    PUT(MULTIPLY_Y_STEP, taken(multiply->y_step, multiply->height));
    PUT(MULTIPLY_TAP_STEP, taken(multiply->tap_step, multiply->taps));
    PUT(MULTIPLY_WEIGHTS, multiply->weights);
    PUT(MULTIPLY_WEIGHT_STEP, multiply->weight_step);
    PUT(MULTIPLY_RUN, multiply->run);
    PUT(MULTIPLY_TAPS, multiply->taps);
    PUT(MULTIPLY_WIDTH, multiply->width);
    PUT(MULTIPLY_HEIGHT, multiply->height);
    PUT(MULTIPLY_GROUPS, multiply->groups);
    PUT(MULTIPLY_SUMS, multiply->sums);
    submit(command, ACCELERATOR_OPCODE_MULTIPLY, multiply->after);
}

void scratchpad_finish(const struct scratchpad_finish *finish) {
    struct command command = {0};
    PUT(FINISH_RAW, finish->raw);
    PUT(FINISH_ADD, finish->add);
    PUT(FINISH_SUMS, finish->sums);
    PUT(FINISH_X_STEP, taken(finish->x_step, finish->width));
    PUT(FINISH_Y_STEP, taken(finish->y_step, finish->height));
    PUT(FINISH_WINDOW_X_STEP, finish->window_x_step);
    PUT(FINISH_WINDOW_Y_STEP, finish->window_y_step);
    PUT(FINISH_WINDOW_WIDTH, finish->window_width);
    PUT(FINISH_WINDOW_HEIGHT, finish->window_height);
    PUT(FINISH_CHANNELS, finish->channels);
    PUT(FINISH_WIDTH, finish->width);
    PUT(FINISH_HEIGHT, finish->height);
    PUT(FINISH_SCALES, finish->scales);
    PUT(FINISH_OUTPUTS, finish->outputs);
    PUT(FINISH_SCALE_STEP, finish->scale_step);
    PUT(FINISH_SCALE_Y_STEP, finish->scale_y_step);
    PUT(FINISH_ZERO_POINT, (uint8_t)finish->zero_point);
    PUT(FINISH_LOWEST, (uint8_t)finish->lowest);
    PUT(FINISH_HIGHEST, (uint8_t)finish->highest);
    submit(command, ACCELERATOR_OPCODE_FINISH, finish->after);
}

int scratchpad_wait(void) {
    while (!ACCELERATOR_IDLE) continue;
    __asm__ volatile("fence" : : : "memory");
    const int error = ACCELERATOR_ERROR;
    if (error) ACCELERATOR_ERROR = ACCELERATOR_ERROR_NONE;
    return error;
}

/* Copies. Each sees to its own cache lines just before it joins the queue. The core runs ahead of
   the accelerator, so only the first tile's lines cost any time, however large the operands. */

/* CBO.FLUSH or CBO.CLEAN, spelt out for assemblers that lack Zicbom. */
static inline void write_back_line(uintptr_t line, bool drop) {
    if (drop) __asm__ volatile(".insn i 0x0f, 2, x0, %0, 2" : : "r"(line) : "memory");
    else __asm__ volatile(".insn i 0x0f, 2, x0, %0, 1" : : "r"(line) : "memory");
}

__attribute__((always_inline)) static inline void write_back(uintptr_t address, long bytes,
                                                             long rows, long step, bool drop) {
    if (!ACCELERATOR_CACHE_LINE || rows <= 0 || bytes <= 0) return;
    /* A CBO outside RAM would trap. The accelerator reports such an address. */
    if (!in_ram(address, bytes) || !in_ram(address + (rows - 1) * step, bytes)) return;
    if (step > 0 && step <= bytes + LINE / 2) { /* the gaps hold no whole line */
        bytes += (rows - 1) * step;
        rows = 1;
    }
    for (; rows; rows--, address += step) {
        uintptr_t line = address & -LINE;
        const uintptr_t end = address + bytes;
        for (; line + 7 * LINE < end; line += 8 * LINE)
#pragma GCC unroll 8
            for (int n = 0; n < 8; n++) write_back_line(line + n * LINE, drop);
        for (; line < end; line += LINE) write_back_line(line, drop);
    }
}

static void submit_copy(const struct scratchpad_copy *copy, int opcode, uintptr_t address,
                        int8_t value) {
    long bytes = copy->bytes, rows = copy->rows;
    if (copy->place_step == bytes && copy->memory_step == bytes && rows > 0) {
        bytes *= rows;
        rows = 1;
    }
    struct command command = {0};
    PUT(COPY_AREA, copy->area);
    PUT(COPY_PLACE, copy->place);
    PUT(COPY_PLACE_STEP, taken(copy->place_step, rows));
    PUT(COPY_ROWS, rows);
    PUT(COPY_BYTES, bytes);
    PUT(COPY_ADDRESS, address >> 32 ? 0 : address);
    PUT(COPY_ADDRESS_STEP, (uint32_t)copy->memory_step);
    PUT(COPY_VALUE, (uint8_t)value);
    submit(command, opcode, copy->after);
}

void scratchpad_copy_in(const struct scratchpad_copy *copy, const void *from) {
    if (!copy->unchanged)
        write_back((uintptr_t)from, copy->bytes, copy->rows, copy->memory_step, false);
    submit_copy(copy, ACCELERATOR_OPCODE_LOAD, (uintptr_t)from, 0);
}

void scratchpad_copy_out(const struct scratchpad_copy *copy, void *to) {
    write_back((uintptr_t)to, copy->bytes, copy->rows, copy->memory_step, true);
    submit_copy(copy, ACCELERATOR_OPCODE_STORE, (uintptr_t)to, 0);
}

void scratchpad_fill(const struct scratchpad_copy *copy, int8_t value) {
    submit_copy(copy, ACCELERATOR_OPCODE_FILL, 0, value);
}
