// For the cases on the D extension. A value is all 64 bits of a register, so a single is written
// SINGLE(bits). Reserved here as well: a5 to a7.
#include "case.h"

  .equ FS_INITIAL, 1 << 13; .equ FS_CLEAN, 2 << 13; .equ FS_DIRTY, 3 << 13; .equ SD, 1 << 63
  .equ EXACT, 0; .equ INEXACT, 1; .equ UNDERFLOW, 2; .equ OVERFLOW, 4; .equ BY_ZERO, 8; .equ INVALID, 16
  .equ MINUS, 1 << 63; .equ HALF, 0x3fe << 52; .equ ONE, 0x3ff << 52; .equ THREE, 0x4008 << 48
  .equ LEAST_NORMAL, 1 << 52; .equ INFINITY, 0x7ff << 52; .equ GREATEST, INFINITY - 1
  .equ NAN, INFINITY | 1 << 51; .equ SIGNALLING, INFINITY | 1 << 50; .equ SINGLE_NAN, 0xffffffff7fc00000
#define SINGLE(bits) (0xffffffff << 32 | (bits))

#define SET_FS(state)   CLEAR(mstatus, FS_DIRTY); SET(mstatus, state)
#define PUT(reg, value) li a5, value; fmv.d.x reg, a5
// The operands are in f1, f2 and f3.
#define WITH(first, second, third) PUT(f1, first); PUT(f2, second); PUT(f3, third)

#define HOLDS(n, reg, want) fmv.x.d a6, reg; CHECK(n, a6, want)
#define RAISED(n, flags)    csrr a7, fflags; CHECK(n, a7, flags)
// With the flags clear, the code must raise just these, and leave `want` in f0 (FLOAT) or a0 (WHOLE).
#define FLOAT(n, flags, want, ...) csrwi fflags, 0; __VA_ARGS__; RAISED(n, flags); HOLDS(n, f0, want)
#define WHOLE(n, flags, want, ...) csrwi fflags, 0; __VA_ARGS__; RAISED(n, flags); CHECK(n, a0, want)
