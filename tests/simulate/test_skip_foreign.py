"""--skip on cores that cannot be halted."""

import pytest

from coosca.simulate import run
from coosca.simulate.skipping.restore_program import _Code
from coosca.software import assemble
from coosca.verify.random.generate import generate
from tests.simulate.test_skip import traced


@pytest.mark.parametrize("name", ["tiny", "five_stage"])
def test_the_program_builds_any_value(design, program, name):
    soc = design(name)
    values = [0, 0x7FF, 0x800, 0x7FFF_F800, 0x7FFF_FFFF, 1 << 31, (1 << 63) - 1, 1 << 63, -1, -2049]
    values = [value % (1 << soc.core.xlen) for value in [*values, 0x89AB_CDEF_F123_4FED]]
    code = _Code(soc)
    for value in values:
        code.set_register(7, value)
        code.words.append(0x00038413)  # mv s0, t2
    text = "".join(f".word {word}\n" for word in code.words)
    _, steps = traced(soc, program(soc, text + "exit"), simulator="reference")
    assert [step[4] for step in steps if step[3] == 8] == values


@pytest.mark.slow
@pytest.mark.parametrize("name", ["picorv32", "serv", "ibex"])
def test_a_wrapped_core_goes_on_in_lock_step(design, name):
    soc = design(name)
    whole = run(soc, "hello", simulator="reference")
    for skip in (0, "main", whole.instructions // 2):
        result = run(soc, "hello", skip=skip)
        assert (result.exit_code, result.output) == (0, whole.output), result.message
        assert bool(result.notes) == (name == "picorv32")  # which has counters
    built = assemble(generate(soc, 1, lines=600).text(), soc.platform)
    length = run(soc, built, simulator="reference").instructions
    for cut in range(20, length - 50, length // 30):
        result = run(soc, built, skip=cut, max_cycles=2_000_000)
        assert result.exit_code == 0, (cut, result.message)
