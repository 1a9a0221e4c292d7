"""Every lab, in the sandbox."""

from pathlib import Path

import pytest

from coosca.teach import find_lab, shipped_labs
from coosca.teach.marking import grading_sandbox, mark_files
from tests.teach.answers import CPU_LABS, MISTAKES, edited, skeleton, solution
from tests.teach.mutants import first_loss

pytestmark = pytest.mark.slow
ATTEMPTS = Path(__file__).with_name("attempts")
LABS = [
    pytest.param(name, marks=pytest.mark.campaign) if name == "linux" else name for name in MISTAKES
]


def mark(name, files, bubblewrap):
    lab = find_lab(name)
    marks = mark_files(lab, files, grading_sandbox(lab, bubblewrap))
    return marks, "\n".join(test.message for test in marks.tests if test.status == "failed")


def test_every_lab_is_tested():
    assert [lab.name for lab in shipped_labs()] == [*MISTAKES, *CPU_LABS]


@pytest.mark.parametrize("name", LABS)
def test_the_solution_scores_full_marks(name, bubblewrap):
    marks, feedback = mark(name, solution(name), bubblewrap)
    assert marks.score == marks.max_score == 100, feedback
    assert not marks.flags


def test_all_the_solutions_work_in_one_core():
    assert not first_loss(find_lab("linux"), solution("linux"), last="programs with paging")


@pytest.mark.campaign
@pytest.mark.parametrize("name", MISTAKES)
def test_the_skeleton_builds_but_fails(name, bubblewrap):
    marks, feedback = mark(name, skeleton(name), bubblewrap)
    assert marks.score == 0, marks
    assert "expected:" in feedback and " failed:" not in feedback, feedback


@pytest.mark.campaign
@pytest.mark.parametrize("name", MISTAKES)
@pytest.mark.parametrize("which", [0, 1])
def test_a_mistake_earns_part_and_is_explained(name, which, bubblewrap):
    *edit, explanation = MISTAKES[name][which]
    marks, feedback = mark(name, edited(name, *edit), bubblewrap)
    assert 0 < marks.score < 100, feedback
    assert explanation in feedback, feedback


def test_a_core_that_gets_stuck_is_marked(bubblewrap):
    *never_waits, _ = MISTAKES["walker"][1]
    marks, feedback = mark("walker", edited("walker", *never_waits), bubblewrap)
    assert 0 < marks.score < 100 and "The core is stuck" in feedback, feedback


@pytest.mark.parametrize(
    ("attempt", "loss"),
    [
        ("hazards_64_bits", ""),
        ("hazards_32_bits", "results of the ALU"),
        ("hazards_only_execute_waits", "results of loads and slow units"),
        ("alu_short_pc", "lui and auipc"),
    ],
)
def test_the_rig_is_as_wide_and_as_late_as_the_core(attempt, loss):
    lab = find_lab(attempt.partition("_")[0])
    files = {lab.files[0]: (ATTEMPTS / f"{attempt}.py").read_bytes()}
    assert first_loss(lab, files, last="one stall after a load, and only if it is used") == loss


def test_a_fault_that_only_the_whole_core_shows(bubblewrap):
    # The rig builds only the ALU's first copy. A Print must not get in the way.
    right = "return answer"
    wrong = "from amaranth import Print; m.d.sync += Print(1); return answer | self.is_late_copy"
    marks, feedback = mark("alu", edited("alu", "alu.py", right, wrong), bubblewrap)
    assert marks.score == 90 and "The core and the reference disagree" in feedback, feedback
    assert "--design alu.py" in feedback and "executed by" not in feedback
