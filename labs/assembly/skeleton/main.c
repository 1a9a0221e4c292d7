/* Reads commands and calls your functions. The checks use their own copy of this file.

   s N V1..VN    prints sum(values, N)
   f N V1..VN    prints fold(mix, values, N)
   p V           calls print_decimal(V) */
#include <stdio.h>

long sum(const int *values, long count);
long fold(long (*step)(long total, long value), const int *values, long count);
void print_decimal(long value);

/* 3 * total + value. It spoils every register that a callee may. */
long mix(long total, long value);
/* Calls fold with known values in s0 to s11, and notes whether they came back. */
long careful_fold(long (*step)(long, long), const int *values, long count);
long spoiled;

__asm__("mix: slli t0, a0, 1\n add a0, a0, t0\n add a0, a0, a1\n"
        ".irp r, t0, t1, t2, t3, t4, t5, t6, a1, a2, a3, a4, a5, a6, a7\n li \\r, -77\n.endr\n"
        "ret\n"
        "careful_fold: addi sp, sp, -112\n sd ra, 96(sp)\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11\n"
        " sd s\\n, 8 * \\n(sp)\n li s\\n, 500 + \\n\n.endr\n"
        "call fold\n li t1, 0\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11\n"
        " xori t0, s\\n, 500 + \\n\n or t1, t1, t0\n ld s\\n, 8 * \\n(sp)\n.endr\n"
        "sd t1, spoiled, t0\n ld ra, 96(sp)\n addi sp, sp, 112\n ret\n");

static long read_number(void) {
    int next = getchar();
    while (next == ' ' || next == '\n') next = getchar();
    int negative = next == '-';
    unsigned long value = 0;
    for (next = negative ? getchar() : next; next >= '0'; next = getchar())
        value = 10 * value + (next - '0');
    return negative ? -value : value;
}

int main(void) {
    static int values[101];
    for (int command; (command = getchar()) != EOF;) {
        if (command == 'p') {
            print_decimal(read_number());
            putchar('\n');
        } else if (command == 's' || command == 'f') {
            long count = read_number();
            if (count < 0 || count > 100) return 1;
            for (long i = 0; i < count; i++) values[i] = read_number();
            values[count] = 12345; /* shows up in a loop that goes too far */
            printf("%ld\n", command == 's' ? sum(values, count) : careful_fold(mix, values, count));
            if (spoiled) puts("(fold changed one of s0 to s11)");
            spoiled = 0;
        }
    }
    return 0;
}
