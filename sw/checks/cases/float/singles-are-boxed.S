// A single has ones above it in its register. Without all of them it is the canonical NaN, except to
// stores and moves, which take the low word as it is.
#include "floats.h"
main:
  SET_FS(FS_INITIAL)
  WITH(0x7fffffffbf000000, SINGLE(0xc0800000), 0xfffeffff7f900000) // the low words: -1/2, -4, signalling
  FLOAT(1, EXACT, SINGLE_NAN, fadd.s f0, f2, f1)
  FLOAT(2, EXACT, SINGLE_NAN, fnmsub.s f0, f2, f2, f3)
  FLOAT(3, EXACT, SINGLE_NAN, fdiv.s f0, f2, f3)
  FLOAT(4, EXACT, SINGLE_NAN, fsqrt.s f0, f1)
  FLOAT(5, EXACT, NAN, fcvt.d.s f0, f3)
  FLOAT(6, EXACT, SINGLE(0xc0800000), fmin.s f0, f3, f2)
  FLOAT(7, EXACT, SINGLE(0xffc00000), fneg.s f0, f1)
  FLOAT(8, EXACT, SINGLE(0xc0800000), fsgnjx.s f0, f2, f1) // That NaN is positive.
  WHOLE(9, EXACT, 1 << 9, fclass.s a0, f3)
  WHOLE(10, EXACT, 0, feq.s a0, f1, f1)
  WHOLE(11, INVALID, -1, fcvt.lu.s a0, f1)

  WHOLE(12, EXACT, 0xffffffffbf000000, fmv.x.w a0, f1)
  WHOLE(13, EXACT, 0x7f900000, fmv.x.w a0, f3)
  la s0, page_c
  WHOLE(14, EXACT, 0x7f900000 << 32, fsw f3, 4(s0); ld a0, (s0))
  FLOAT(15, EXACT, SINGLE(0x7f900000), flw f0, 4(s0))
  FLOAT(16, EXACT, SINGLE(0), li a1, ONE; fmv.w.x f0, a1)
  // To a double instruction a single is a NaN, whose bits sign injection keeps.
  FLOAT(17, EXACT, 0x7fffffffc0800000, fabs.d f0, f2)
  FLOAT(18, EXACT, SINGLE_NAN, fcvt.s.d f0, f2)
  j pass
