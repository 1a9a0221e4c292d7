// A kernel saves the registers only if mstatus.FS is dirty, so each kind of change must make it so, at
// once. SD tells the same in the sign bit, and cannot be written.
#include "floats.h"
#define STATE(n, csr, want) csrr a2, csr; CHECK_BITS(n, a2, FS_DIRTY | SD, want)
#define DIRTIES(n, ...)     SET_FS(FS_CLEAN); __VA_ARGS__; STATE(n, mstatus, FS_DIRTY | SD)
main:
  SET_FS(FS_INITIAL); STATE(1, mstatus, FS_INITIAL)
  SET_FS(FS_CLEAN); SET(mstatus, SD); STATE(2, sstatus, FS_CLEAN)
  SET_FS(FS_DIRTY); CLEAR(sstatus, SD); STATE(3, sstatus, FS_DIRTY | SD)
  WITH(THREE, NAN, 0); csrwi fcsr, 0; la s0, page_a
  DIRTIES(4, fld f0, (s0))
  DIRTIES(5, fcvt.s.w f0, s0)
  DIRTIES(6, fnmadd.d f0, f1, f1, f1)
  DIRTIES(7, fsqrt.d f0, f1)
  DIRTIES(8, flt.d a0, f1, f2) // only by its flag
  DIRTIES(9, fsrmi 2)
  DIRTIES(10, csrwi fflags, 0)
  // A late result belongs before a younger write to FS.
  fdiv.d f0, f0, f1; SET_FS(FS_CLEAN)
  li a1, 80; 1: addi a1, a1, -1; bnez a1, 1b
  STATE(11, mstatus, FS_CLEAN)
  RUN(12, U_MODE, fmv.d f0, f1); CHECK_BITS(12, STATUS, FS_DIRTY | SD, FS_DIRTY | SD)
  j pass
