// A conversion is invalid only if the rounded number does not fit. It then gives the nearest limit and is
// not inexact. A NaN counts as huge, whatever its sign. Every 32-bit result is sign-extended.
#include "floats.h"
main:
  SET_FS(FS_INITIAL)
  WITH(0xc1e0000000100000, 0x41dfffffffd00000, 0x41effffffff00000) // -2^31 - 1/2, 2^31 - 3/4, 2^32 - 1/2
  WHOLE(1, INEXACT, -1 << 31, fcvt.w.d a0, f1, rne)
  WHOLE(2, INVALID, -1 << 31, fcvt.w.d a0, f1, rmm)
  WHOLE(3, INEXACT, 0x7fffffff, fcvt.w.d a0, f2, rne)
  WHOLE(4, INVALID, 0x7fffffff, fcvt.w.d a0, f2, rup)
  WHOLE(5, INEXACT, -1, fcvt.wu.d a0, f3, rdn)
  WHOLE(6, INVALID, -1, fcvt.wu.d a0, f3, rne)
  WHOLE(7, INEXACT, -1 << 31, fcvt.wu.d a0, f2, rup)
  WITH(MINUS | HALF, MINUS | 1, 0xc20 << 52) // -1/2, the least below zero, -2^33
  WHOLE(8, INEXACT, 0, fcvt.lu.d a0, f1, rne)
  WHOLE(9, INVALID, 0, fcvt.lu.d a0, f1, rmm)
  WHOLE(10, INEXACT, 0, fcvt.wu.d a0, f2, rup)
  WHOLE(11, INVALID, 0, fcvt.wu.d a0, f2, rdn)
  WHOLE(12, INEXACT, -1, fcvt.l.d a0, f2, rdn)
  WHOLE(13, INVALID, 0, fcvt.wu.d a0, f3, rtz)
  WHOLE(14, INVALID, -1 << 31, fcvt.w.d a0, f3, rtz)
  WITH(SINGLE(0xdf000000), SINGLE(0x5f000000), SINGLE(0xffc00000)) // -2^63, 2^63, a NaN with its sign set
  WHOLE(15, EXACT, 1 << 63, fcvt.l.s a0, f1)
  WHOLE(16, INVALID, ~(1 << 63), fcvt.l.s a0, f2)
  WHOLE(17, EXACT, 1 << 63, fcvt.lu.s a0, f2)
  WHOLE(18, INVALID, 0x7fffffff, fcvt.w.s a0, f3)
  WHOLE(19, INVALID, -1, fcvt.lu.s a0, f3)
  PUT(f1, MINUS | INFINITY); WHOLE(20, INVALID, -1 << 31, fcvt.w.d a0, f1)

  // An integer is never invalid, though it may look like a NaN. A word's upper half is ignored.
  li a1, SIGNALLING | 0x80000000
  FLOAT(21, EXACT, 0xc1e << 52, fcvt.d.w f0, a1)
  FLOAT(22, EXACT, SINGLE(0x4f000000), fcvt.s.wu f0, a1)
  FLOAT(23, EXACT, SINGLE(0), fcvt.s.w f0, zero, rdn)
  li a1, -1; FLOAT(24, INEXACT, 0x43f << 52, fcvt.d.lu f0, a1, rmm)
  // By way of a double, this would become a tie and go down.
  li a1, 1 << 62 | 1 << 38 | 1; FLOAT(25, INEXACT, SINGLE(0x5e800001), fcvt.s.l f0, a1, rne)
  j pass
