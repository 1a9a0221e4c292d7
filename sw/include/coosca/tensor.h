/* Int8 operators. They use the accelerator if the design has one, and plain C if not.

   Arrays are dense and row-major, of any size and alignment. An image is [height][width][channels].
   Sums wrap round at 32 bits. A call returns when its result is in place. */
#pragma once

#include <coosca/devices.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef ACCELERATOR_MACS
#define TENSOR_MACS_PER_CYCLE ACCELERATOR_MACS
#else
#define TENSOR_MACS_PER_CYCLE 1
#endif

/* Turns a sum into (sum + bias) * multiplier / 2^shift, with a half rounded to even. */
struct tensor_scale {
    int32_t bias;
    uint32_t multiplier : 24, shift : 6;
};

/* The scale that multiplies by `factor`, which is not negative. */
struct tensor_scale tensor_scale_from(int32_t bias, float factor);

/* How sums become bytes: scale, add `zero_point`, then clamp. ReLU is lowest = zero_point. */
struct tensor_requantise {
    const struct tensor_scale *scales;
    int8_t zero_point, lowest, highest;
};

/* A member that is left at 0 counts as 1. */
struct tensor_window {
    int height, width, stride_y, stride_x;
};

struct tensor_padding {
    int top, left, bottom, right;
    int8_t value;
};

/* Weights are [kernel.height][kernel.width][channels][filters]. */
struct tensor_conv {
    int height, width, channels, filters;
    struct tensor_window kernel;
    struct tensor_padding padding;
    struct tensor_window max_pool; /* done on the way out, by conv2d_s8 alone */
};

struct tensor_pool {
    int height, width, channels;
    struct tensor_window window;
    struct tensor_padding padding;
};

/* c[m][n] = a[m][k] * b[k][n] */
void gemm_s8(int m, int n, int k, const int8_t *a, const int8_t *b, int32_t *c);

/* y[m] = a[m][k] * x[k] */
void matvec_s8(int m, int k, const int8_t *a, const int8_t *x, int32_t *y);

/* gemm_s8 with a scale for each of the n columns. */
void dense_s8(int m, int n, int k, const int8_t *a, const int8_t *b,
              const struct tensor_requantise *requantise, int8_t *c);

void conv2d_s32(const struct tensor_conv *conv, const int8_t *input, const int8_t *weights,
                int32_t *output);

/* Takes a scale for each filter. */
void conv2d_s8(const struct tensor_conv *conv, const int8_t *input, const int8_t *weights,
               const struct tensor_requantise *requantise, int8_t *output);

/* Padding never wins, whatever its value. */
void max_pool_s8(const struct tensor_pool *pool, const int8_t *input, int8_t *output);

/* Adds up a window with one scale. The bias goes to each term, and the factor does the dividing. */
void average_pool_s8(const struct tensor_pool *pool, const int8_t *input,
                     const struct tensor_requantise *requantise, int8_t *output);

/* Takes a scale for each, both with one shift, and rounds once. `output` may be `a` or `b`. */
void add_s8(int count, const int8_t *a, const int8_t *b, const struct tensor_requantise *requantise,
            int8_t *output);

/* Takes one scale. It serves for ReLU and clipping too. `output` may be `input`. */
void rescale_s8(int count, const int8_t *input, const struct tensor_requantise *requantise,
                int8_t *output);

/* For measuring what each is worth. Both start true. */
extern struct tensor_options {
    bool accelerate, double_buffer;
} tensor_options;
