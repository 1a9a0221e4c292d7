// No store is lost, however many wait for a line that is not in the cache yet.
#include "case.h"
main:
  la s0, page_a
  li s1, 3 // the first turn also has to fetch the code
1:.set offset, 0
  .rept 64
  sb s1, offset(s0)
  .set offset, offset + 1
  .endr
  li t0, 64
2:lbu a0, (s0); CHECK_REG(1, a0, s1)
  addi s0, s0, 1; addi t0, t0, -1
  bnez t0, 2b
  slli t0, s1, 8; add s0, s0, t0 // an uneven step, which nothing can prefetch
  addi s1, s1, -1
  bnez s1, 1b
  j pass
