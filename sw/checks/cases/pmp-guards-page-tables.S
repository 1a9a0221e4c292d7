// PMP checks a page-table walk as a read by S-mode. A refusal is an access fault of the kind that
// caused the walk, and the rights of a page table never apply to another access.
#include "case.h"

main:
  PAGING_ON
  MAP(0x1000, page_a, LEAF_RWX)
  li s0, 0x1000

  PROTECT(pt_leaf, PMP_R)
  WORKS(1, S_MODE, ld a0, (s0); sd a0, (s0))
  PROTECT(pt_leaf, PMP_X)
  TRAPS(2, S_MODE, LOAD_ACCESS, ld a0, (s0))
  CHECK_TVAL(3, s0)
  TRAPS(4, S_MODE, STORE_ACCESS, sd a0, (s0))
  RUN_AT(5, S_MODE, s0)
  CHECK(5, CAUSE, FETCH_ACCESS)

  // Stores are in flight while the next page of code is looked up in a read-only table.
  la s0, page_b
  li s1, 2 // the second time, the caches are warm
again:
  PROTECT(pt_root, PMP_R)
  la t5, stores
  RUN_AT(6, S_MODE, t5)
  CHECK(6, CAUSE, ECALL_S)
  addi s1, s1, -1
  bnez s1, again
  j pass

  .balign 4096
  .skip 4096 - 64
stores:
  .rept 64
  sd a0, (s0)
  .endr
  ecall
