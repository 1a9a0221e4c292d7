/* Sleeps until the device in soc/examples/alarm.py interrupts. Run it with --design alarm. */
#include <coosca.h>
#include <stdio.h>

#ifndef ALARM_BASE
#error "This program needs the alarm device: add --design alarm."
#endif

static volatile int rang;

void handle_trap(struct trap_frame *frame) {
    if (frame->cause != (CAUSE_IS_INTERRUPT | EXTERNAL_INTERRUPT)) report_trap(frame);
    ALARM_RINGING = 0;
    rang = 1;
}

int main(void) {
    enable_interrupt(EXTERNAL_INTERRUPT);
    unsigned long long start = read_cycles();
    ALARM_REMAINING = 5000;
    while (!rang) wait_for_interrupt();
    printf("The alarm rang after %d thousand cycles.\n", (int)(read_cycles() - start) / 1000);
    return 0;
}
