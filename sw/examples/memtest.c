/* Tests the address lines of all free RAM, and then every byte lane of BYTES of it. */
#include <coosca.h>
#include <stdio.h>
#include <unistd.h>

#ifndef BYTES
#define BYTES (RAM_SIZE / 4 < 65536 ? RAM_SIZE / 4 : 65536)
#endif

static int errors;

static void expect(volatile void *where, uint32_t found, uint32_t wanted) {
    if (found != wanted && errors++ < 10)
        printf("%p holds %x, not %x\n", (void *)where, (unsigned)found, (unsigned)wanted);
}

static uint32_t pattern(size_t index) { return (index + 1) * 0x9e3779b1u; }

int main(void) {
    size_t words = (RAM_SIZE / 2 + BYTES / 2) / 4;
    volatile uint32_t *ram = sbrk(4 * words); /* malloc would clear it all first */
    if (ram == (void *)-1) return puts("There is too little free RAM."), 2;

    /* Two addresses that differ in one line would share a cell if that line were stuck. */
    for (size_t i = BYTES / 4; i < words; i *= 2) ram[i] = pattern(i);
    for (size_t i = 0; i < BYTES / 4; i++) ram[i] = pattern(i);
    for (size_t i = 0; i < BYTES / 4; i++) ((volatile uint8_t *)&ram[i])[i % 4] ^= 0xff;

    for (size_t i = 0; i < BYTES / 4; i++) expect(&ram[i], ram[i], pattern(i) ^ 0xffu << i % 4 * 8);
    for (size_t i = BYTES / 4; i < words; i *= 2) expect(&ram[i], ram[i], pattern(i));
    puts(errors ? "The memory test failed." : "The memory test passed.");
    return errors != 0;
}
