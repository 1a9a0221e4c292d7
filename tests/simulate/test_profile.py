import pytest

from coosca.simulate import run

LOOP = """
    li s0, 100; li s1, 0x80010000
work:
    ld t0, 0(s1); addi t0, t0, 1; addi s0, s0, -1; bnez s0, work
done:
    li a0, 0; exit"""


def reason(profile, words):
    return sum(cycles for name, cycles in profile.reasons.items() if words in name)


def test_the_textbooks_bubbles_get_their_reasons(five_stage, program):
    short, long = (
        run(
            five_stage, program(five_stage, LOOP.replace("100;", f"{rounds};")), profile=True
        ).profile
        for rounds in (100, 1100)
    )
    for words, each_round in (("data hazard", 1), ("mispredicted", 2), ("finishes", 4)):
        assert reason(long, words) - reason(short, words) == 1000 * each_round
    assert (long.functions[0].name, long.functions[0].instructions) == ("work", 4400)
    assert "flush: branch mispredicted" in str(long)


@pytest.mark.parametrize("name", ["tiny", "five_stage", "standard"])
def test_reasons_and_functions_sum_to_the_total(design, simulator, name):
    result = run(design(name), "hello", profile=True, simulator=simulator)
    profile = result.profile
    assert sum(profile.reasons.values()) == result.cycles
    assert reason(profile, "pipeline fills") < 10
    assert sum(function.instructions for function in profile.functions) == result.instructions
    assert 0 <= result.cycles - sum(function.cycles for function in profile.functions) < 3


def test_the_cache_miss_rate(design, program):
    soc = design("standard")
    walk = "li s0, 0x80010000; li s1, 0x80012000\n1: ld t0, 0(s0); addi s0, s0, 8; bne s0, s1, 1b"
    rates = run(soc, program(soc, walk + "; li a0, 0; exit"), profile=True).profile.rates
    assert rates["data_cache: data cache refill"] == pytest.approx(8 / 64, abs=0.002)
