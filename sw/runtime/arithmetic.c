/* For RV64 without the M extension, where the compiler's own library would call itself for ever. */
#include <stdint.h>

#if __riscv_xlen == 64 && !defined(__riscv_div)
uint64_t __muldi3(uint64_t a, uint64_t b) {
    uint64_t product = 0;
    for (; b; a <<= 1, b >>= 1)
        if (b & 1) product += a;
    return product;
}

/* Dividing by zero gives what the instructions would. */
static uint64_t divide(uint64_t *rest, uint64_t divisor) {
    uint64_t quotient = 0, bit = 1;
    if (!divisor) return -1;
    for (; divisor < *rest && (int64_t)divisor > 0; bit <<= 1) divisor <<= 1;
    for (; bit; bit >>= 1, divisor >>= 1) {
        if (*rest < divisor) continue;
        *rest -= divisor;
        quotient |= bit;
    }
    return quotient;
}

static uint64_t magnitude(int64_t value) { return value < 0 ? -(uint64_t)value : (uint64_t)value; }

uint64_t __udivdi3(uint64_t a, uint64_t b) { return divide(&a, b); }
uint64_t __umoddi3(uint64_t a, uint64_t b) { return divide(&a, b), a; }

int64_t __divdi3(int64_t a, int64_t b) {
    uint64_t quotient = __udivdi3(magnitude(a), magnitude(b));
    return b && (a < 0) != (b < 0) ? -quotient : quotient;
}

int64_t __moddi3(int64_t a, int64_t b) {
    uint64_t rest = __umoddi3(magnitude(a), magnitude(b));
    return a < 0 ? -rest : rest;
}
#endif
