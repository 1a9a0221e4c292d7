/* Time since reset, counted in cycles, so that every run gives the same answer. */
#include <coosca/hart.h>
#include <sys/time.h>
#include <time.h>

static uint64_t elapsed(uint64_t steps_per_second) {
    uint64_t cycles = read_clock_cycles();
    return cycles / CLOCK_HZ * steps_per_second + cycles % CLOCK_HZ * steps_per_second / CLOCK_HZ;
}

clock_t clock(void) { return elapsed(CLOCKS_PER_SEC); }

int gettimeofday(struct timeval *restrict now, void *restrict zone) {
    uint64_t microseconds = elapsed(1000000);
    (void)zone;
    *now = (struct timeval){microseconds / 1000000, microseconds % 1000000};
    return 0;
}

/* Every clock is the same one. */
int clock_gettime(clockid_t which, struct timespec *now) {
    uint64_t cycles = read_clock_cycles();
    (void)which;
    *now = (struct timespec){cycles / CLOCK_HZ, cycles % CLOCK_HZ * 1000000000 / CLOCK_HZ};
    return 0;
}

int clock_getres(clockid_t which, struct timespec *step) {
    (void)which;
    if (step) *step = (struct timespec){0, (1000000000 + CLOCK_HZ - 1) / CLOCK_HZ};
    return 0;
}
