/* Programs for benchmark.py. With PAGED, `main` runs in supervisor mode on 4 KiB pages. */
#include <stdint.h>

volatile uint64_t tohost, fromhost;
__attribute__((destructor)) static void end_on_either_simulator(void) {
    for (tohost = 1;;) {}
}

#ifdef EMPTY
int main(void) {}
#endif

#ifdef PAGED
enum { MEGAPAGES = 64, RAM = 0x80000000, POINTER = 1, LEAF = 0xcf };
static uint64_t tables[2 + MEGAPAGES][512] __attribute__((aligned(4096)));

__attribute__((constructor)) static void turn_paging_on(void) {
    tables[0][0] = LEAF; /* the devices */
    tables[0][2] = (uintptr_t)tables[1] >> 2 | POINTER;
    for (uint64_t page = 0; page < 512 * MEGAPAGES; page++) {
        tables[1][page / 512] = (uintptr_t)tables[2 + page / 512] >> 2 | POINTER;
        tables[2 + page / 512][page % 512] = ((uint32_t)RAM + 4096 * page) >> 2 | LEAF;
    }
    __asm__ volatile("li t0, -1; csrw pmpaddr0, t0; csrw mcounteren, t0; csrwi pmpcfg0, 0x1f\n"
                     "li t0, 1 << 9; csrw medeleg, t0; csrw satp, %0\n"
                     "li t0, 1 << 12; csrc mstatus, t0; li t0, 1 << 11; csrs mstatus, t0\n"
                     "la t0, 1f; csrw mepc, t0; mret; 1:"
                     :
                     : "r"(8ull << 60 | (uintptr_t)tables >> 12)
                     : "t0", "memory");
}
#endif

#ifdef COREMARK /* without reading machine mode's counters */
unsigned long long measured_cycles;
void setStats(int on) { (void)on; }
#endif

#ifdef SCATTER /* adds to words all over 32 MiB, so that nearly every access misses the TLB */
int main(void) {
    volatile uint64_t *words = (uint64_t *)0x82000000;
    for (uint64_t n = 0, random = 1; n < 2000000; n++) {
        random = random * 6364136223846793005 + 1;
        words[random >> 42]++;
    }
}
#endif

#ifdef TRAPS /* what a kernel does most: it masks interrupts, takes a lock, and is called */
__asm__(".balign 4; handler: csrr t0, sepc; addi t0, t0, 4; csrw sepc, t0; sret");
int main(void) {
    static uint64_t lock, counts[16];
    __asm__ volatile("la t0, handler; csrw stvec, t0" ::: "t0");
    for (int n = 0; n < 500000; n++) {
        __asm__ volatile("csrci sstatus, 2");
        __atomic_fetch_add(&lock, 1, __ATOMIC_SEQ_CST);
        for (volatile uint64_t *count = counts; count < counts + 16; count++) ++*count;
        __asm__ volatile("csrsi sstatus, 2; ecall" ::: "t0", "memory");
    }
}
#endif

#ifdef MATRIX
int main(void) {
    enum { N = 32 };
    static volatile double a[N][N], b[N][N], c[N][N];
    for (int n = 0; n < N * N; n++) a[n / N][n % N] = b[n % N][n / N] = 1.0 / (n + 1);
    for (unsigned n = 0; n < 100000; n++) {
        double sum = 0;
        for (int k = 0; k < N; k++) sum += a[n / N % N][k] * b[k][n % N];
        c[n / N % N][n % N] = sum;
    }
}
#endif
