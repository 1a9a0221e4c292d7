#include <coosca.h>

#include "kernel.h"

#define MTIMECMP (*(volatile uint64_t *)0x02004000)
#define MTIME (*(volatile uint64_t *)0x0200bff8)

enum { RA = 1, SP = 2, GP = 3, TP = 4, A0 = 10, A1 = 11, A7 = 17 };
enum { ILLEGAL_INSTRUCTION = 2, ECALL = 11 };

static struct trap_frame saved[MOST_TASKS], caller;
static _Alignas(16) char stacks[MOST_TASKS][STACK_BYTES];
static int alive[MOST_TASKS], count, current = -1;

static void finish(void) { system_call(CALL_EXIT, 0, 0); }

void spawn(void (*task)(long argument), long argument) {
    struct trap_frame *frame = &saved[count];
    frame->pc = (uintptr_t)task;
    frame->x[A0] = argument;
    frame->x[RA] = (uintptr_t)finish;
    frame->x[SP] = (uintptr_t)(stacks[count] + STACK_BYTES);
    __asm__("mv %0, gp\n mv %1, tp" : "=r"(frame->x[GP]), "=r"(frame->x[TP]));
    alive[count++] = 1;
}

void run_tasks(void) {
    MTIMECMP = -1;
    enable_interrupt(TIMER_INTERRUPT);
    system_call(CALL_YIELD, 0, 0);
}

static void next_task(struct trap_frame *frame) {
    *(current < 0 ? &caller : &saved[current]) = *frame;
    for (int step = 1; step <= count; step++) {
        int next = (current + step) % count;
        if (!alive[next]) continue;
        *frame = saved[current = next];
        MTIMECMP = MTIME + SLICE;
        return;
    }
    disable_interrupt(TIMER_INTERRUPT);
    *frame = caller;
    current = -1;
}

void handle_trap(struct trap_frame *frame) {
    if (frame->cause == ECALL) {
        frame->pc += 4;
        if (frame->x[A7] == CALL_ADD) {
            frame->x[A0] += frame->x[A1];
            return;
        }
        if (frame->x[A7] == CALL_EXIT) alive[current] = 0;
    } else if (!(frame->cause & CAUSE_IS_INTERRUPT)) {
        if (current < 0) report_trap(frame);
        alive[current] = 0;
    }
    next_task(frame);
}
