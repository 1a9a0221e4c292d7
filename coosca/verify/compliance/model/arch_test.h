// The suite's own header, with one shortcut for the floating-point tests, for which riscof sets FLEN.
#ifndef FLEN
#include_next "arch_test.h"
#else
#include_next "arch_test.h"

// Those tests load a million offsets with LI, which runs a loop of 64 turns in the assembler for
// each. The assembler's own `li` loads the same number, and builds them several times faster.
#undef LI
#define LI(reg, constant) ; li reg, (constant) & MASK
#endif
