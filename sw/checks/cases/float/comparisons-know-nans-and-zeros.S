// FMIN and FMAX pass over a NaN, and put -0 below +0. Comparisons call the zeros equal. FLT and FLE are
// invalid on any NaN; FEQ, FMIN and FMAX only on a signalling one.
#include "floats.h"
main:
  SET_FS(FS_INITIAL)
  WITH(MINUS | NAN | 9, MINUS | SIGNALLING, INFINITY)
  FLOAT(1, EXACT, INFINITY, fmin.d f0, f1, f3)
  FLOAT(2, INVALID, INFINITY, fmin.d f0, f2, f3)
  FLOAT(3, INVALID, INFINITY, fmax.d f0, f3, f2)
  FLOAT(4, EXACT, NAN, fmax.d f0, f1, f1)
  FLOAT(5, INVALID, NAN, fmax.d f0, f2, f1)
  WHOLE(6, EXACT, 0, feq.d a0, f1, f1)
  WHOLE(7, INVALID, 0, feq.d a0, f2, f2)
  WHOLE(8, INVALID, 0, flt.d a0, f1, f3)
  WHOLE(9, INVALID, 0, fle.d a0, f1, f1)
  WHOLE(10, EXACT, 1, fle.d a0, f3, f3)
  WHOLE(11, EXACT, 0, flt.d a0, f3, f3)
  WITH(SINGLE(0x80000000), SINGLE(0), SINGLE(0x80000001)) // -0, +0, the least below zero
  FLOAT(12, EXACT, SINGLE(0x80000000), fmin.s f0, f2, f1)
  FLOAT(13, EXACT, SINGLE(0), fmax.s f0, f1, f2)
  FLOAT(14, EXACT, SINGLE(0x80000001), fmin.s f0, f1, f3) // no underflow, as nothing is rounded
  WHOLE(15, EXACT, 1, feq.s a0, f1, f2)
  WHOLE(16, EXACT, 0, flt.s a0, f1, f2)
  WHOLE(17, EXACT, 1, fle.s a0, f2, f1)
  WHOLE(18, EXACT, 1, flt.s a0, f3, f1)
  // The operand is the rounded number, and not one with digits left over inside the unit.
  li a1, 0x1ffffff; fcvt.s.wu f1, a1, rtz; PUT(f2, SINGLE(0x7fa00000)); PUT(f3, SINGLE(0x4bffffff))
  FLOAT(19, INVALID, SINGLE(0x4bffffff), fmax.s f0, f2, f1)
  WHOLE(20, EXACT, 1, feq.s a0, f1, f3)
  j pass
