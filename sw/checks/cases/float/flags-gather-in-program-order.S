// Division and square root may finish late, but their flags and results count as if they had not. What
// never runs leaves neither.
#include "floats.h"
#define PAUSE li a1, 80; 1: addi a1, a1, -1; bnez a1, 1b
main:
  SET_FS(FS_INITIAL)
  WITH(ONE, THREE, 0)
  FLOAT(1, INEXACT, 0x3ffbb67ae8584caa, fsqrt.d f0, f2)
  FLOAT(2, INEXACT | BY_ZERO | INVALID, ONE, fdiv.d f4, f1, f2; fdiv.d f5, f1, f3; fdiv.d f6, f3, f3; fmul.d f0, f1, f1)
  csrwi fflags, 0; fdiv.d f4, f2, f3; fdiv.d f5, f1, f2; csrrci a0, fcsr, INEXACT
  CHECK(3, a0, INEXACT | BY_ZERO); PAUSE; RAISED(4, BY_ZERO)
  fsqrt.d f4, f2; csrwi fflags, OVERFLOW; PAUSE; RAISED(5, OVERFLOW)

  // A younger write to the register wins, and a younger write to frm comes too late.
  FLOAT(6, INEXACT, THREE, fdiv.d f0, f1, f2; fmv.d f0, f2; PAUSE)
  la s0, page_a; FLOAT(7, INEXACT, 0, fsqrt.d f0, f2; fld f0, (s0); PAUSE)
  FLOAT(8, INEXACT, 0x3fd5555555555555, fdiv.d f0, f1, f2; fsrmi 3)
  FLOAT(9, INEXACT, 0x3fd5555555555556, fsrmi 0; fsrmi 3; fdiv.d f0, f1, f2)

  PUT(f0, HALF)
  FLOAT(10, EXACT, HALF, li a2, 1000; divu a2, a2, a2; bnez a2, 2f; fsqrt.d f0, f2; flt.d a0, f6, f6; 2: PAUSE)
  RUN(11, M_MODE, ebreak; fdiv.d f0, f1, f3); PAUSE; RAISED(11, EXACT); HOLDS(11, f0, HALF)
  li s1, UNMAPPED
  RUN(12, M_MODE, flw f0, (s1); fdiv.d f0, f1, f2); CHECK(12, CAUSE, LOAD_ACCESS)
  PAUSE; RAISED(13, EXACT); HOLDS(13, f0, HALF)
  // But what came before a trap does finish.
  RUN(14, M_MODE, fdiv.d f0, f2, f3; fsd f0, (s1)); RAISED(14, BY_ZERO); HOLDS(14, f0, INFINITY)
  j pass
