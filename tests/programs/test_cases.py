"""The programs in sw/checks/cases. case.h there explains their macros."""

import pytest

from coosca.simulate import run
from coosca.verify.mutation.cases import build_case, case_sources, has_what_cases_need
from tests.software.support import design


def build(source):
    return build_case(source, design("standard").platform)


def test_the_cases_are_for_designs_with_paging_and_protection():
    assert len(case_sources()) == 19 and has_what_cases_need(design("standard"))
    assert not has_what_cases_need(design("five_stage"))
    assert not has_what_cases_need(design("standard", pmp_entries=4))


@pytest.mark.parametrize("source", case_sources(), ids=lambda path: path.stem)
def test_case_passes_on_standard(source):
    result = run(design("standard"), build(source), max_cycles=20_000_000)
    assert result.outcome == "exit", result.message
    assert result.exit_code == 0, "this is the failed check, plus 100 for an unexpected trap"


def test_a_wrong_expectation_fails(tmp_path):
    source = tmp_path / "wrong.S"
    source.write_text('#include "case.h"\nmain: li a0, 1; CHECK(7, a0, 2); j pass\n')
    assert run(design("standard"), build(source), max_cycles=100_000).exit_code == 7
