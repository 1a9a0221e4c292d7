import pytest

from coosca.errors import CooscaError
from coosca.simulate import run

WORDS = """
.data; .balign 64
tohost: .dword 0; .balign 64
fromhost: .dword 0; .balign 64
call: .dword 64, 1; .word text, 0; .dword 5
text: .ascii "hello"
"""
ALL = pytest.mark.parametrize("name", ["tiny", "five_stage", "standard"])


@ALL
def test_exit(design, program, simulator, name):
    soc = design(name)
    text = "print 'x'; la t0, tohost; li t1, 21 << 1 | 1; sw t1, 0(t0); j ." + WORDS
    result = run(soc, program(soc, text), simulator=simulator)
    assert (result.exit_code, result.output) == (21, b"x")


@ALL
def test_the_write_call_sees_what_is_in_the_cache(design, program, simulator, name):
    soc = design(name)
    text = """
        la t0, text; li t1, 'j'; sb t1, 0(t0)
        la t0, tohost; la s0, call; sw s0, 0(t0); sw zero, 4(t0)
        la t0, fromhost
    1:  lw t1, 0(t0); beqz t1, 1b
        lw a0, 0(s0); exit"""
    result = run(soc, program(soc, text + WORDS), simulator=simulator)
    assert (result.exit_code, result.output) == (5, b"jello")


@pytest.mark.parametrize(
    ("name", "store"),
    [
        ("tiny", "sw t1, 0(t0); sw t2, 4(t0)"),
        ("standard", "slli t2, t2, 32; or t1, t1, t2; sd t1, 0(t0)"),
    ],
)
def test_an_odd_character_is_not_an_exit(design, program, simulator, name, store):
    soc = design(name)
    text = f"""
        la t0, tohost; li t1, 'a'; li t2, 0x01010000; {store}
    1:  lw t1, 4(t0); bnez t1, 1b
        print 'b'; li a0, 3; exit"""
    result = run(soc, program(soc, text + WORDS), simulator=simulator)
    assert (result.exit_code, result.output) == (3, b"ab")


def test_a_word_that_means_nothing(five_stage, program, simulator):
    text = "la t0, tohost; li t1, 8; sd t1, 0(t0); j ." + WORDS
    with pytest.raises(CooscaError, match="stored 0x8 to tohost"):
        run(five_stage, program(five_stage, text), simulator=simulator)
