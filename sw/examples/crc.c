/* Checksums a text with the unit in soc/examples/crc.py. Run it with --design crc. */
#include <coosca.h>
#include <stdio.h>

#ifndef HAS_CRC_BYTE
#error "This program needs the CRC instructions: add --design crc."
#endif

static unsigned checksum(const char *text) {
    unsigned remainder = crc_set(0xffffffff);
    while (*text) remainder = crc_byte(*text++);
    return ~remainder;
}

int main(void) {
    printf("CRC-32  %08x\n", checksum("123456789"));
    write_polynomial(0x82f63b78);
    printf("CRC-32C %08x\n", checksum("123456789"));
    return 0;
}
