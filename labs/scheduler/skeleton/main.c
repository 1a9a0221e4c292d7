/* Reads a scene's letter and a number, and runs that scene's tasks on your kernel:
   `echo y 3 | coosca run main.c kernel.c`. The checks use their own copy of this file. */
#include <coosca.h>
#include <stdio.h>

#include "kernel.h"

#define MTIME (*(volatile uint64_t *)0x0200bff8)

static long number;
static volatile long running = -1, turns, last_start, shortest = 1 << 30, longest;
static long results[MOST_TASKS], order[64];

static void leave(void) { system_call(CALL_EXIT, 0, 0); }

static void polite(long id) {
    for (long lap = 0; lap < number + id; lap++) {
        order[turns++] = id;
        system_call(CALL_YIELD, 0, 0);
    }
    leave();
}

static void returning(long id) { order[turns++] = id + number; }

static void faulty(long id) {
    order[turns++] = id;
    __asm__ volatile("unimp");
    order[turns++] = 99;
    leave();
}

/* Never yields. It notes each of its turns, and how long the turn before it was. */
static void greedy(long id) {
    for (;;) {
        while (running == id && turns < number) {}
        if (turns >= number) break;
        long now = MTIME, length = now - last_start;
        if (turns && length < shortest) shortest = length;
        if (turns && length > longest) longest = length;
        running = id, last_start = now, order[turns++] = id;
    }
    leave();
}

/* Keeps values in many registers and on its stack while it is interrupted. */
static void hasher(long id) {
    volatile unsigned long on_stack = id;
    unsigned long lanes[20];
#pragma GCC unroll 20
    for (int i = 0; i < 20; i++) lanes[i] = number + id + i;
    for (int lap = 0; lap < 300; lap++) {
#pragma GCC unroll 20
        for (int i = 0; i < 20; i++) lanes[i] = 5 * lanes[i] + lanes[(i + 1) % 20];
        on_stack += lanes[0];
    }
    results[id] = on_stack % 1000003;
    leave();
}

int main(void) {
    int scene = getchar();
    for (int next; (next = getchar()) != EOF;)
        if (next >= '0') number = 10 * number + (next - '0');
    if (scene == 'a') {
        long first = system_call(CALL_ADD, number, 7);
        return printf("%ld %ld\n", first, system_call(CALL_ADD, first, number)) < 0;
    }
    for (long id = 0; id < 3; id++) {
        if (scene == 'y') spawn(polite, id);
        if (scene == 'r') spawn(returning, id);
        if (scene == 'f') spawn(id == 1 ? faulty : polite, id);
        if (scene == 'g') spawn(greedy, id);
        if (scene == 'h') spawn(hasher, id);
    }
    run_tasks();
    for (long turn = 0; turn < turns; turn++) printf("%ld ", order[turn]);
    if (scene == 'g' && (shortest < SLICE * 3 / 4 || longest > SLICE * 3 / 2))
        printf("(the turns took %ld to %ld ticks, and SLICE is %d) ", shortest, longest, SLICE);
    if (scene == 'h') printf("%ld %ld %ld ", results[0], results[1], results[2]);
    puts("done");
    return 0;
}
