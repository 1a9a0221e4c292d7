// Setting a page's A or D bit is a write to its page table, which PMP must allow.
#include "case.h"

#define CHECK_MARKS(n, want) ld a1, pt_leaf + 8; CHECK_BITS(n, a1, PTE_A | PTE_D, want)

main:
  PAGING_ON
  MAP(0x1000, page_a, PTE_V | PTE_R | PTE_W | PTE_X)
  li s0, 0x1000

  PROTECT(pt_leaf, PMP_R)
  TRAPS(1, S_MODE, LOAD_ACCESS, ld a0, (s0))
  TRAPS(2, S_MODE, STORE_ACCESS, sd a0, (s0))
  RUN_AT(3, S_MODE, s0)
  CHECK(3, CAUSE, FETCH_ACCESS)
  CHECK_MARKS(4, 0)

  // The tables above it need not be writable.
  PROTECT(pt_mid, PMP_R)
  WORKS(5, S_MODE, ld a0, (s0))
  CHECK_MARKS(6, PTE_A)
  PROTECT(pt_leaf, PMP_R)
  WORKS(7, S_MODE, ld a0, (s0))
  TRAPS(8, S_MODE, STORE_ACCESS, sd a0, (s0))
  PROTECT(pt_leaf, PMP_R | PMP_W)
  WORKS(9, S_MODE, sd a0, (s0))
  CHECK_MARKS(10, PTE_A | PTE_D)
  j pass
