// The rounding modes at a tie, at zero, and at both ends of the range. Modes 5 and 6 are illegal, and so is
// the dynamic one while frm holds no mode, but only for an instruction that has an rm field.
#include "floats.h"
main:
  SET_FS(FS_INITIAL); csrwi fcsr, 0
  WITH(ONE, 0x3ca << 52, GREATEST) // the second is half of the first's last place
  FLOAT(1, INEXACT, ONE, fadd.d f0, f1, f2, rne)
  FLOAT(2, INEXACT, ONE + 1, fadd.d f0, f1, f2, rmm)
  FLOAT(3, EXACT, 0, fsub.d f0, f1, f1, rup)
  FLOAT(4, EXACT, MINUS, fsub.d f0, f1, f1, rdn)
  FLOAT(5, EXACT, 0, fnmsub.d f0, f1, f1, f1, rne) // -(1 * 1) + 1, and not -(1 * 1 - 1)
  FLOAT(6, OVERFLOW | INEXACT, GREATEST, fadd.d f0, f3, f3, rdn)
  FLOAT(7, OVERFLOW | INEXACT, INFINITY, fadd.d f0, f3, f1, rup)
  FLOAT(8, INEXACT, GREATEST, fadd.d f0, f3, f1, rmm)

  // A fused product is neither rounded nor limited before the sum.
  WITH(ONE + 1, ONE + 2, 0x400 << 52)
  FLOAT(9, EXACT, 0x397 << 52, fmsub.d f0, f1, f1, f2)
  PUT(f1, GREATEST); FLOAT(10, EXACT, GREATEST, fmsub.d f0, f1, f3, f1)
  WITH(INFINITY, 0, NAN); FLOAT(11, INVALID, NAN, fmadd.d f0, f1, f2, f3)

  // Underflow needs a result that is inexact, and that is tiny after rounding to the full precision.
  WITH(LEAST_NORMAL, HALF, ONE - 1)
  FLOAT(12, EXACT, LEAST_NORMAL / 2, fmul.d f0, f1, f2)
  FLOAT(13, UNDERFLOW | INEXACT, LEAST_NORMAL, fmul.d f0, f1, f3, rne)
  WITH(LEAST_NORMAL - 1, ONE + 1, 0x380fffffff000000) // the third is a hair below the least normal single
  FLOAT(14, INEXACT, LEAST_NORMAL, fmul.d f0, f1, f2, rne)
  FLOAT(15, UNDERFLOW | INEXACT, LEAST_NORMAL - 1, fmul.d f0, f1, f2, rtz)
  FLOAT(16, INEXACT, SINGLE(0x00800000), fcvt.s.d f0, f3, rne)

  PUT(f0, HALF); csrwi fcsr, 0
  TRAPS(17, M_MODE, ILLEGAL, .insn r 0x53, 5, 0x01, f0, f1, f2) // FADD.D
  TRAPS(18, M_MODE, ILLEGAL, .insn r 0x53, 6, 0x0d, f0, f1, f2) // FDIV.D
  fsrmi 7; frrm a0; CHECK(19, a0, 7)
  TRAPS(20, M_MODE, ILLEGAL, fmadd.d f0, f1, f2, f3)
  RUN(21, M_MODE, fsrmi 0; fsrmi 5; refused: fcvt.w.d a0, f2); CHECK_TRAP(21, ILLEGAL, refused)
  RAISED(22, EXACT); HOLDS(22, f0, HALF)
  WORKS(23, M_MODE, fadd.d f0, f1, f2, rtz; fmax.d f0, f1, f2; fsgnjx.d f0, f1, f2; fle.d a0, f1, f2)
  j pass
