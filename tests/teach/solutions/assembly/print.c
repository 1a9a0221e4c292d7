#include <stdint.h>

#define UART ((volatile uint8_t *)0x10000000)

static void send(char character) {
    while (!(UART[5] & 0x20)) {}
    UART[0] = character;
}

static void digits(unsigned long value) {
    if (value >= 10) digits(value / 10);
    send('0' + value % 10);
}

void print_decimal(long value) {
    if (value < 0) send('-');
    digits(value < 0 ? -(unsigned long)value : (unsigned long)value);
}
