/* Sleeps until the timer interrupts, three times. */
#include <coosca.h>
#include <stdio.h>

/* In halves, so that this also works on RV32. */
#define MTIMECMP ((volatile uint32_t *)0x02004000)
#define MTIME ((volatile uint32_t *)0x0200bff8)
enum { INTERVAL = 1000 };

static volatile int ticks;

static void set_alarm(void) {
    MTIMECMP[0] = MTIME[0] + INTERVAL;
    MTIMECMP[1] = 0;
}

void handle_trap(struct trap_frame *frame) {
    if (frame->cause != (CAUSE_IS_INTERRUPT | TIMER_INTERRUPT)) report_trap(frame);
    ticks++;
    set_alarm();
}

int main(void) {
    set_alarm();
    enable_interrupt(TIMER_INTERRUPT);
    for (int seen = 0; seen < 3; seen++) {
        while (ticks == seen) wait_for_interrupt();
        printf("tick %d\n", seen + 1);
    }
    return 0;
}
