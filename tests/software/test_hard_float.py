"""C and C++ on designs with floating-point hardware."""

import shutil

import pytest

from coosca import core as c
from coosca.simulate import run
from coosca.software import build_program
from tests.software.support import design, need, on_reference, write

LIBRARY = r"""
#include <coosca.h>
#include <fenv.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

volatile float one = 1, three = 3, third;
jmp_buf back;

void handle_trap(struct trap_frame *frame) {
    third = one / 0;
    __asm__ volatile("fmv.w.x ft3, zero" ::: "ft3");
    frame->pc += 4;
}

__attribute__((noinline)) void leave(void) {
    __asm__ volatile("fmv.w.x fs1, zero" ::: "fs1");
    longjmp(back, 1);
}

__attribute__((noinline)) void come_back(void) { if (!setjmp(back)) leave(); }

int main(void) {
    printf("%.15f %.6f %g %g\n", sqrt(2 * one), sinf(one), fma(three, three, one), atof("2.5e-3"));
    printf("%ld %g %g %d\n", lround(2.5 * one), fmaxf(one, NAN), fabs(-three), !!isinf(one / 0));

    fesetround(FE_DOWNWARD);
    feclearexcept(FE_ALL_EXCEPT);
    third = one / three;
    float down = third, trapped, jumped;
    __asm__ volatile("fmv.s ft3, %1; ecall; fmv.s %0, ft3" : "=f"(trapped) : "f"(down) : "ft3");
    int flags = fetestexcept(FE_ALL_EXCEPT), mode = fegetround();
    register float kept __asm__("fs1") = down;
    __asm__ volatile("" : "+f"(kept));
    come_back();
    __asm__ volatile("fmv.s %0, %1" : "=f"(jumped) : "f"(kept));
    fesetround(FE_TONEAREST);
    printf("%.8f %.8f %.8f ", down, trapped, jumped);
    printf("%d %d\n", flags == FE_INEXACT, mode == FE_DOWNWARD);
}"""
PRINTED = b"1.414213562373095 0.841471 10 0.0025\n3 1 3 1\n0.33333331 0.33333331 0.33333331 1 1\n"
UNWINDING = r"""
#include <cmath>
#include <cstdio>

volatile double two = 2;
[[gnu::noinline]] void fail(double value) {
    asm volatile("fmv.d.x fs0, zero; fmv.d.x fs1, zero" ::: "fs0", "fs1");
    throw value;
}

int main() {
    double root = std::sqrt(two), square = two * two;
    try { fail(two / 4); } catch (double half) { std::printf("%.4f %g %g\n", root, square, half); }
}"""


def single_only(xlen):
    return design("five_stage", xlen=xlen).with_bricks(*c.floating_point(double=False))


def test_the_abi_follows_the_design():
    designs = design("standard"), design("virt"), single_only(64), single_only(32)
    assert [soc.platform.hart.abi for soc in designs] == ["lp64", "lp64d", "lp64f", "ilp32f"]


@pytest.mark.slow
@pytest.mark.parametrize("compiler", [None, "gcc"])
def test_the_c_library_traps_and_jumps(tmp_path, compiler):
    need(not compiler or shutil.which("riscv64-unknown-elf-gcc"), "gcc-riscv64-unknown-elf")
    soc = design("virt")
    built = build_program(write(tmp_path, "a.c", LIBRARY), soc.platform, compiler=compiler)
    assert run(soc, built).output == PRINTED


@pytest.mark.parametrize(
    "xlen",
    [pytest.param(32, marks=pytest.mark.slow), pytest.param(64, marks=pytest.mark.campaign)],
)
def test_with_f_alone_doubles_are_in_software(tmp_path, xlen):
    assert on_reference(write(tmp_path, "a.c", LIBRARY), single_only(xlen)).output == PRINTED


@pytest.mark.slow
def test_an_exception_restores_the_saved_registers(tmp_path):
    result = on_reference(write(tmp_path, "a.cpp", UNWINDING), design("virt"))
    assert (result.output, result.exit_code) == (b"1.4142 4 0.5\n", 0)
