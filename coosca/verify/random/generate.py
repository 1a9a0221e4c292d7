"""Puts a program together, from the kinds of piece that the design can run."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate

from coosca.foreign import ForeignCore
from coosca.isa import Instruction
from coosca.isa.floating import FADD, FMUL, FSUB, FUSED
from coosca.isa.multiply import DIVISIONS, MULTIPLICATIONS
from coosca.system import SoC
from coosca.verify.random import (
    computing,
    control,
    custom,
    floating,
    foreign,
    memory,
    paging,
    privileged,
    runtime,
    supervisor_timer,
)
from coosca.verify.random.choices import Choices
from coosca.verify.random.program import Piece, RandomProgram, lines_of

Maker = Callable[[Choices], Piece]
LINES = 8000
_FLOAT_ARITHMETIC = (*FADD, *FSUB, *FMUL, *FUSED)
_MOST_BYTES_IN_A_LINE = 20
"""On average over a program. A few lines load a constant in eight instructions."""


def generate(
    soc: SoC, seed: int | str, *, lines: int = LINES, portable: bool = False
) -> RandomProgram:
    """A program of about this many lines, that always ends, and runs most of them a few times.

    A `portable` one gives the same results on Spike.
    """
    c = Choices(soc, str(seed), portable=portable)
    lines = min(lines, (c.layout.body_bytes - c.spare_bytes) // _MOST_BYTES_IN_A_LINE)
    mix, switch_mode = _mix(c), privileged.switch_mode
    if isinstance(core := soc.core, ForeignCore):
        mix, switch_mode = foreign.adapt(c, core, mix), partial(foreign.switch_mode, core=core)
    c.nested_piece = _dealer(c, mix)
    supports = runtime.handlers(c) | runtime.arena(c)
    if c.paging:
        supports |= paging.page_tables(c)

    body: list[Piece] = [*runtime.first_pieces(c)]
    switch_rate = c.pick((0.003, 0.01, 0.04)) if c.traps else 0
    while lines > 0:
        pieces = tuple(
            switch_mode(c) if c.chance(switch_rate) else c.nested_piece()
            for _ in range(c.pick((2, 5, 10, 20, 40)))
        )
        body.append(control.loop(c, c.pick((1, 2, 3, 4, 6, 8, 12)), pieces))
        lines -= sum(text.count("\n") + 1 for text in lines_of(pieces))
    if c.traps:
        body.append(runtime.enter_machine_mode(c))
    return RandomProgram(
        runtime.start(c), supports, c.layout.body_page, tuple(body), runtime.exit_with(c, 0)
    )


def _mix(c: Choices) -> list[tuple[Maker, float]]:
    """Each kind of piece that applies, and its weight."""
    computed = [each for each in c.instructions if computing.computes(each)]
    slow = [each for each in computed if each in (*MULTIPLICATIONS, *DIVISIONS)]
    quick = [each for each in computed if each not in slow]
    floats = floating.operations(c) if c.hart.flen else []
    slow_floats = [each for each in floats if each in floating.SLOW]
    # Half of all the instructions convert or compare, but it is the arithmetic that is intricate.
    quick_floats = [each for each in floats if each not in slow_floats]
    quick_floats += [each for each in floats if each in _FLOAT_ARITHMETIC] * 2
    devices = c.traps and c.device("rom") is not None

    def among(make: Callable[..., Piece], instructions: Sequence[Instruction]) -> Maker:
        return partial(make, among=instructions)

    kinds: list[tuple[Maker, float, object]] = [
        (among(computing.operation, quick), 30, True),
        (among(computing.operation, slow), 5, slow),
        (among(computing.at_the_edges, [each for each in quick if each.reads_rs2]), 1.5, True),
        (among(computing.at_the_edges, slow), 1, slow),
        (computing.constant, 3, True),
        (computing.compressed, 20, c.compressed),
        (among(floating.operation, quick_floats), 22, floats),
        (among(floating.operation, slow_floats), 2.5, floats),
        (among(floating.at_the_edges, quick_floats), 6, floats),
        (among(floating.at_the_edges, slow_floats), 1, floats),
        (floating.constant, 5, floats),
        (floating.csr_access, 3, floats),
        (floating.change_state, 0.5, floats),
        (custom.custom, 8, c.hart.custom_instructions and not c.portable),
        (computing.illegal, 0.3, c.traps),
        (memory.access, 16, True),
        (memory.compressed_access, 5, c.compressed),
        (memory.repoint, 2.5, True),
        (memory.computed_access, 3, True),
        (memory.chased_access, 1.5, True),
        (memory.wild_access, 0.25, c.traps),
        (memory.amo, 2.5, c.has("a")),
        (memory.reservation, 1.2, c.has("a")),
        (memory.fence, 0.4, True),
        (memory.self_modifying, 0.4 if c.hart.coherent_fetch else 0.1, c.has("zifencei")),
        (control.branch, 7, True),
        (control.close_branch, 0.8, True),
        (control.skip, 1.5, True),
        (control.long_jump, 0.3, True),
        (control.indirect_jump, 0.6, True),
        (control.use_of_link, 0.4, True),
        (control.call, 1.2, True),
        (control.far_jump, 0.8, True),
        (control.misaligned_jump, 0.2, c.traps and not c.compressed),
        (privileged.csr_write, 1, c.traps),
        (privileged.csr_read, 0.6, c.traps),
        (privileged.change_status, 0.4, c.traps),
        (privileged.enable_interrupts, 0.2, c.traps),
        (privileged.pend_interrupts, 0.2, c.supervisor),
        (privileged.trap, 0.2, c.traps),
        (privileged.set_timer, 0.7, c.traps and c.device("clint") is not None),
        (supervisor_timer.set_timer, 0.6, c.supervisor_timer),
        (privileged.device_access, 0.5, devices),
        (paging.switch_space, 0.2, c.paging),
    ]
    return [(make, weight) for make, weight, applies in kinds if applies]


def _dealer(c: Choices, mix: list[tuple[Maker, float]]) -> Callable[[], Piece]:
    """Each program leaves some kinds out and has far more of others.

    Bugs that need three rare things in a row are found much sooner so than with one even mix.
    """
    makers = [make for make, _ in mix]
    weights = list(accumulate(w * c.pick((0.02, 0.3, 1, 1, 1, 3, 6)) for _, w in mix))
    return lambda: c.random.choices(makers, cum_weights=weights)[0](c)
