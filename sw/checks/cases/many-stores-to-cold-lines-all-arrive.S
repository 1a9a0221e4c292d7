// No store is lost, however many wait for a line that is not in the cache yet.
#include "case.h"
#define BYTES 32768
main:
  la s0, dirty // so that the refills below must write lines back too
  li t0, BYTES
1:sd t0, (s0); addi s0, s0, 64; addi t0, t0, -64
  bnez t0, 1b

  .irp others, 1, 2, 3 // the line queues behind so many others
  li s1, 8
2:.set offset, 64
  .rept \others
  sb s1, offset(s0)
  .set offset, offset + 64
  .endr
  .set offset, 0
  .rept 64
  sb s1, offset(s0)
  .set offset, offset + 1
  .endr
  li t0, 64
3:lbu a0, (s0); CHECK_REG(\others, a0, s1)
  addi s0, s0, 1; addi t0, t0, -1
  bnez t0, 3b
  slli t0, s1, 6; add s0, s0, t0; addi s0, s0, 192 // an uneven step, which nothing can prefetch
  addi s1, s1, -1
  bnez s1, 2b
  .endr
  j pass

  .data
  .balign 4096
dirty: .zero BYTES + 16384
