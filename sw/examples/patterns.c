/* A branch that alternates. Only a predictor with a history learns it: try --design gshare. */
#include <coosca.h>
#include <stdio.h>

enum { TURNS = 500 };
static volatile int odd;

int main(void) {
    unsigned long long start = read_cycles();
#pragma GCC unroll 1
    for (int turn = 0; turn < TURNS; turn++)
        if (turn & 1) odd = turn;
    printf("%d turns took %d cycles.\n", TURNS, (int)(read_cycles() - start));
    return 0;
}
