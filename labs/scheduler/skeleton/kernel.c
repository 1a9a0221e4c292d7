/* Your kernel. See handout.md. */
#include <coosca.h>

#include "kernel.h"

#define MTIMECMP (*(volatile uint64_t *)0x02004000)
#define MTIME (*(volatile uint64_t *)0x0200bff8)

enum { RA = 1, SP = 2, GP = 3, TP = 4, A0 = 10, A1 = 11, A7 = 17 };
enum { ILLEGAL_INSTRUCTION = 2, ECALL = 11 };

void spawn(void (*task)(long argument), long argument) {
    (void)task, (void)argument; /* TODO: make a trap_frame from which the task can start. */
}

void run_tasks(void) {
    /* TODO: trap into the scheduler, and come back when no task is left. */
}

void handle_trap(struct trap_frame *frame) {
    report_trap(frame); /* TODO */
}
