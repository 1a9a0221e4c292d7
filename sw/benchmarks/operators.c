/* Times one call of the operator library. -DBENCHMARK names one of the functions below.

   The core has only just written the operands, so the call begins with a data cache full of dirty
   lines, and with none of the library in the instruction cache. */
#include <coosca.h>
#include <coosca/tensor.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 256, IMAGE = 32, CHANNELS = 32, MATRIX = 1024, PIXELS = IMAGE * IMAGE };

static uint64_t state = 1;
static unsigned long long began;

static void *random_bytes(long count) {
    uint64_t *words = malloc(count);
    if (!words) abort();
    for (long n = 0; n < count / 8; n++) {
        state += 0x9e3779b97f4a7c15;
        words[n] = state ^ state >> 29;
    }
    return words;
}

static void begin(void) {
    tensor_options.accelerate = ACCELERATE;
    tensor_options.double_buffer = DOUBLE_BUFFER;
    began = read_cycles();
}

/* coosca compares the checksum with NumPy's. */
static void end(const void *result, long bytes) {
    const unsigned long cycles = read_cycles() - began;
    uint32_t checksum = 0;
    for (long n = 0; n < bytes / 4; n++) checksum += ((const uint32_t *)result)[n] * (2 * n + 1);
    printf("%lu %lu\n", cycles, (unsigned long)checksum);
}

static void gemm_rows(int rows) {
    const int8_t *a = random_bytes(rows * SIDE), *b = random_bytes(SIDE * SIDE);
    int32_t *c = malloc(rows * SIDE * sizeof *c);
    begin();
    gemm_s8(rows, SIDE, SIDE, a, b, c);
    end(c, rows * SIDE * sizeof *c);
}

void gemm(void) { gemm_rows(SIDE); }
void gemm_slice(void) { gemm_rows(8); }

void matvec(void) {
    const int8_t *a = random_bytes(MATRIX * MATRIX), *x = random_bytes(MATRIX);
    int32_t *y = malloc(MATRIX * sizeof *y);
    begin();
    matvec_s8(MATRIX, MATRIX, a, x, y);
    end(y, MATRIX * sizeof *y);
}

enum then { NOTHING, FUSED, APART }; /* ReLU and 2x2 max-pooling */

static void convolve(enum then then) {
    static struct tensor_scale scales[CHANNELS];
    static const struct tensor_scale one = {.multiplier = 1};
    const int8_t *weights = random_bytes(3 * 3 * CHANNELS * CHANNELS);
    const int8_t *image = random_bytes(PIXELS * CHANNELS);
    int8_t *output = malloc(PIXELS * CHANNELS), *between = malloc(PIXELS * CHANNELS);
    for (int n = 0; n < CHANNELS; n++) scales[n] = (struct tensor_scale){1000 * n, 1, 11};

    const struct tensor_window two_by_two = {2, 2, 2, 2};
    struct tensor_conv conv = {IMAGE, IMAGE, CHANNELS, CHANNELS, .kernel = {3, 3, 1, 1},
                               .padding = {1, 1, 1, 1, 0}};
    if (then == FUSED) conv.max_pool = two_by_two;
    const struct tensor_requantise to_bytes = {scales, 0, then == FUSED ? 0 : INT8_MIN, INT8_MAX};
    const struct tensor_requantise relu = {&one, 0, 0, INT8_MAX};
    const struct tensor_pool pool = {IMAGE, IMAGE, CHANNELS, .window = two_by_two};

    begin();
    conv2d_s8(&conv, image, weights, &to_bytes, then == APART ? between : output);
    if (then == APART) {
        rescale_s8(PIXELS * CHANNELS, between, &relu, between);
        max_pool_s8(&pool, between, output);
    }
    end(output, PIXELS * CHANNELS / (then == NOTHING ? 1 : 4));
}

void conv(void) { convolve(NOTHING); }
void fused(void) { convolve(FUSED); }
void apart(void) { convolve(APART); }

int main(void) { BENCHMARK(); }
