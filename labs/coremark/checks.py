from coosca.isa import base
from coosca.teach import Score, Work, check, scaled
from coosca.teach.cpu import exercises
from coosca.teach.cpu.judging import try_program
from coosca.teach.cpu.kinds import WITH_TRAPS
from coosca.teach.cpu.model import MULDIV
from coosca.teach.cpu.program import Program
from coosca.teach.cpu.whole import area_of, run_coremark

FEW_CYCLES, MANY_CYCLES = 380_000, 500_000
SMALL, LARGE = 3_900, 5_500
DSP = 100


@check("it is still right", points=10)
def still_right(work: Work) -> None:
    """So that nothing can be left out to save area. Here the core may take its time."""

    def write(p: Program) -> None:
        exercises.registers(p)
        exercises.illegal_instructions(p)
        exercises.misaligned(p)
        exercises.computing(p, MULDIV, edges=())
        exercises.interrupted_mix(p, 600, [*MULDIV, base.ECALL, base.EBREAK, *base.CSR_ACCESSES])

    try_program(work, WITH_TRAPS, write)


@check("CoreMark runs", points=10, needs=[still_right])
def runs(work: Work) -> None:
    run_coremark(work, WITH_TRAPS)


@check("cycles", points=40, needs=[runs])
def cycles(work: Work) -> Score:
    count, per_mhz = run_coremark(work, WITH_TRAPS)
    message = (
        f"The run takes {count:,} cycles, and scores {per_mhz:.2f} CoreMark/MHz. "
        f"Full marks: {FEW_CYCLES:,} or fewer."
    )
    return scaled(count, nothing=MANY_CYCLES, full=FEW_CYCLES, message=message)


@check("area", points=40, needs=[runs])
def area(work: Work) -> Score:
    used = area_of(work, WITH_TRAPS)
    total = used.luts + used.flip_flops + DSP * used.dsps
    message = (
        f"{used.luts:,} LUTs, {used.flip_flops:,} flip-flops and {used.dsps} multiplier blocks "
        f"make an area of {total:,}. Full marks: {SMALL:,} or less."
    )
    return scaled(total, nothing=LARGE, full=SMALL, message=message)
