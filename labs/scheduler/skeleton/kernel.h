/* What your kernel gives the tasks. See handout.md. */
#pragma once

enum { MOST_TASKS = 4, STACK_BYTES = 4096 };
enum { SLICE = 400 }; /* ticks of mtime */
enum { CALL_ADD = 1, CALL_YIELD = 2, CALL_EXIT = 3 };

void spawn(void (*task)(long argument), long argument);
void run_tasks(void);

static inline long system_call(long number, long first, long second) {
    register long a0 __asm__("a0") = first, a1 __asm__("a1") = second, a7 __asm__("a7") = number;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a7) : "memory");
    return a0;
}
