/* Code that rewrites itself with no FENCE.I, among misses in both caches. */
#include <stdint.h>
#include <stdio.h>

enum { T0 = 5, A0 = 10, A1, A2, A3, A4 };
enum { WAY = 1024, WAYS = 8, LONGEST = 24 }; /* in words: places a WAY apart share a set */
static uint32_t code[WAYS * WAY + 64] __attribute__((aligned(4096))), data[WAYS * WAY];

static unsigned roll(unsigned sides) {
    static uint32_t state = 1;
    return ((state = state * 1664525 + 1013904223) >> 16) % sides;
}

static uint32_t add(unsigned n) { return 0x13 | A0 << 7 | A0 << 15 | n << 20; }
static uint32_t store(int value, int base) { return 0x2023 | base << 15 | value << 20; }
static uint32_t swap(int value, int base) { return 0x0800202f | base << 15 | value << 20; }
static uint32_t load(int base) { return 0x2003 | T0 << 7 | base << 15; }
static uint32_t jump(int base) { return 0x67 | base << 15; }
enum { RETURN = 0x8067 };

static uint32_t *pad(uint32_t *at, unsigned most) {
    for (unsigned n = roll(most); n; n--) *at++ = roll(4) ? add(0) : load(A3);
    return at;
}

int main(void) {
    for (unsigned round = 0; round < 600; round++) {
        /* One piece stores over an instruction that lies later in it, or in a second piece. */
        const unsigned way = roll(WAYS);
        uint32_t *first = code + way * WAY + roll(LONGEST);
        uint32_t *second = code + (way + 1 + roll(WAYS - 1)) % WAYS * WAY + roll(LONGEST);
        uint32_t *at = pad(first, 4);
        *at++ = roll(4) ? store(A1, A2) : swap(A1, A2);
        at = pad(at, 4);
        if (roll(2)) *at = jump(A4), at = pad(second, 3);
        uint32_t *target = at;
        target[0] = add(2047);
        target[1] = RETURN;

        /* The later calls find the code cached, and the jumps predicted. */
        for (unsigned calls = 1 + roll(3); calls; calls--) {
            const unsigned wanted = roll(2000);
            for (unsigned n = roll(2) * 6; n; n--) ((volatile uint32_t *)data)[roll(WAYS) * WAY];
            __asm__ volatile("" : : : "memory");
            const unsigned got = ((unsigned (*)(int, uint32_t, void *, void *, void *))first)(
                0, add(wanted), target, data + roll(WAYS * WAY), second);
            if (got != wanted) return printf("round %u: %u, not %u\n", round, got, wanted), 1;
        }
    }
    return 0;
}
