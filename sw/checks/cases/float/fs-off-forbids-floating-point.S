// While mstatus.FS is off, every floating-point instruction and CSR is illegal. That comes before a fault
// of its address, and it changes nothing.
#include "floats.h"
main:
  SET_FS(FS_INITIAL)
  PUT(f8, THREE); csrwi fcsr, UNDERFLOW; fsrmi 4
  la s0, page_b; addi sp, s0, 8; li s1, UNMAPPED; li a0, 77
  SET_FS(0)
  TRAPS(1, M_MODE, ILLEGAL, fmadd.d f8, f8, f8, f8)
  TRAPS(2, M_MODE, ILLEGAL, fsqrt.d f8, f8)
  TRAPS(3, S_MODE, ILLEGAL, fmv.w.x f8, a0)
  TRAPS(4, U_MODE, ILLEGAL, fclass.d a0, f8)
  TRAPS(5, M_MODE, ILLEGAL, c.fld f8, (s0))
  TRAPS(6, M_MODE, ILLEGAL, c.fsdsp f8, (sp)); li a1, 0xa022; CHECK_TVAL(6, a1)
  TRAPS(7, M_MODE, ILLEGAL, fsw f8, (s0))
  TRAPS(8, M_MODE, ILLEGAL, fsd f8, (s1))
  TRAPS(9, M_MODE, ILLEGAL, fld f8, 1(s0))
  TRAPS(10, M_MODE, ILLEGAL, frcsr a0)
  TRAPS(11, U_MODE, ILLEGAL, fsrmi a0, 1)
  TRAPS(12, S_MODE, ILLEGAL, csrsi fflags, INVALID)
  CHECK_BITS(13, STATUS, FS_DIRTY | SD, 0)
  CHECK(14, a0, 77); ld a0, (s0); ld a1, (sp); or a0, a0, a1; CHECK(15, a0, 0)

  // A change to FS holds from the very next instruction, through sstatus too.
  li a1, FS_CLEAN
  csrs sstatus, a1; HOLDS(16, f8, THREE)
  frcsr a0; CHECK(17, a0, 4 << 5 | UNDERFLOW)
  RUN(18, S_MODE, csrc sstatus, a1; refused: fsd f8, (s0)); CHECK_TRAP(18, ILLEGAL, refused)
  j pass
