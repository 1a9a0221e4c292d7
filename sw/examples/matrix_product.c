/* Multiplies two matrices of doubles. Compare --design virt with standard, which has no FPU. */
#include <coosca.h>
#include <stdio.h>

#ifndef SIZE
#define SIZE 24
#endif

static double a[SIZE][SIZE], b[SIZE][SIZE], product[SIZE][SIZE];

static __attribute__((noinline)) void multiply(void) {
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++) {
            double sum = 0;
            for (int n = 0; n < SIZE; n++) sum += a[row][n] * b[n][column];
            product[row][column] = sum;
        }
}

int main(void) {
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++) {
            a[row][column] = (row + column) / 2.0;
            b[row][column] = (row - column) / 4.0;
        }

    unsigned long cycles = read_cycles(), instructions = read_instructions();
    multiply();
    cycles = read_cycles() - cycles, instructions = read_instructions() - instructions;

    /* Every term is a small number of eighths, so nothing was rounded. */
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++) {
            long eighths = 0;
            for (int n = 0; n < SIZE; n++) eighths += (row + n) * (n - column);
            if (product[row][column] * 8 != eighths) return 1;
        }
    printf("cycles %lu instret %lu\n", cycles, instructions);
    return 0;
}
