/* Your assembly. See handout.md. */
    .text
    .globl sum, fold

/* long sum(const int *values, long count) */
sum:
    li a0, -1 /* TODO */
    ret

/* long fold(long (*step)(long total, long value), const int *values, long count) */
fold:
    li a0, -1 /* TODO */
    ret
