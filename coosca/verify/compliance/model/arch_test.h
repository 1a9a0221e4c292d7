// The suite's own header, with shortcuts for the floating-point tests, for which riscof sets FLEN.
// They have most of a million cases, and build nine times faster so, with the same signatures.
#ifndef FLEN
#include_next "arch_test.h"
#else
#include_next "arch_test.h"

// The suite's LI runs a loop of 64 turns in the assembler for each constant.
#undef LI
#define LI(reg, constant) ; li reg, (constant) & MASK

// The assembler expands these long macros faster than the preprocessor does, to the same text.
#ifdef LOAD_MEM_VAL
.macro coosca_load load, from, into, place, spare
    LOAD_MEM_VAL(\load, \from, \into, \place, \spare)
.endm
#undef LOAD_MEM_VAL
#define COOSCA_QUOTED(text) #text
#define LOAD_MEM_VAL(load, from, into, place, spare) \
    ; coosca_load load, from, into, COOSCA_QUOTED(place), spare
#endif
#ifdef NAN_BOXED
.macro coosca_boxed number, width, widest
    NAN_BOXED(\number, \width, \widest)
.endm
#undef NAN_BOXED
#define NAN_BOXED(number, width, widest) ; coosca_boxed number, width, widest;
#endif
#endif
