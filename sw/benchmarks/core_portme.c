#include "coremark.h"
#include "stats.h"

/* The seeds of the performance run. */
volatile ee_s32 seed1_volatile = 0, seed2_volatile = 0, seed3_volatile = 0x66;
volatile ee_s32 seed4_volatile = ITERATIONS, seed5_volatile = 0;
ee_u32 default_num_contexts = 1;

void start_time(void) { setStats(1); }
void stop_time(void) { setStats(0); }
CORE_TICKS get_time(void) { return measured_cycles; }
secs_ret time_in_secs(CORE_TICKS ticks) { return ticks / 1000000; }

void portable_init(core_portable *port, int *argc, char *argv[]) {
    (void)argc, (void)argv;
    port->portable_id = 1;
}

void portable_fini(core_portable *port) { port->portable_id = 0; }
