/* Ending the simulation with a status. */
#include <stdint.h>
#include <unistd.h>

#ifndef FINISHER_BASE
volatile uint64_t tohost __attribute__((section(".tohost")));
volatile uint64_t fromhost __attribute__((section(".tohost")));
#endif

void _exit(int status) {
    /* The finisher takes 16 bits, and a failure must not wrap round to success. */
    uint32_t code = (unsigned)status > 0xffff ? 0xffff : status;
#ifdef UART_BASE
    const int line_status = 5, all_sent = 0x40;
    while (!(((volatile uint8_t *)UART_BASE)[line_status] & all_sent)) {}
#endif
#ifdef FINISHER_BASE
    *(volatile uint32_t *)FINISHER_BASE = code ? code << 16 | 0x3333 : 0x5555;
#else
    tohost = code << 1 | 1;
#endif
    for (;;) {}
}
