// A jump whose target changes is corrected, even when a predictor holds the new target for the
// block before the jump's. `twin` puts it there, by lying a large power of two away from `jump`.
#include "case.h"
  .option norvc
#define JUMP(n, entry, target) \
  li gp, n; la a0, target; la a1, entry; la ra, 9f; div t1, a0, s0; jr a1; 9: CHECK_ADDR(n, a2, target)
main:
  li s0, 3
1:la ra, 2f
  j twin
2:.irp entry, jump, jump + 4
  .rept 2
  JUMP(1, \entry, usual)
  JUMP(2, \entry, usual)
  JUMP(3, \entry, rare)
  .endr
  .endr
  addi s0, s0, -1
  bnez s0, 1b
  j pass

usual: la a2, usual; ret
rare:  la a2, rare; ret

  .balign 8
twin:
  nop
  j rare
  .skip 32768 - 8
jump:
  addi t0, t0, 1
  addi t0, t0, 1
  jr a0
