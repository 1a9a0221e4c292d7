"""Every lab, in the sandbox. COOSCA_ALL_LABS=1 runs them all; otherwise a seeded sample runs."""

import os
import random

import pytest

from coosca.teach import find_lab, shipped_labs
from coosca.teach.marking import grading_sandbox, mark_files
from tests.teach.answers import MISTAKES, edited, skeleton, solution

pytestmark = pytest.mark.slow
COURSE = [name for name in MISTAKES if name != "linux"]
SAMPLE = random.Random(os.environ.get("COOSCA_LAB_SEED", "1")).sample(COURSE, 4)


@pytest.fixture(params=MISTAKES)
def name(request):
    if request.param not in SAMPLE and not os.environ.get("COOSCA_ALL_LABS"):
        pytest.skip("not in this sample; set COOSCA_ALL_LABS=1")
    return request.param


def mark(name, files, bubblewrap):
    lab = find_lab(name)
    marks = mark_files(lab, files, grading_sandbox(lab, bubblewrap))
    return marks, "\n".join(test.message for test in marks.tests if test.status == "failed")


def test_every_lab_is_tested():
    assert [lab.name for lab in shipped_labs()] == list(MISTAKES)


def test_the_solution_scores_full_marks(name, bubblewrap):
    marks, feedback = mark(name, solution(name), bubblewrap)
    assert marks.score == marks.max_score == 100, feedback
    assert not marks.flags


def test_the_skeleton_builds_but_fails(name, bubblewrap):
    marks, feedback = mark(name, skeleton(name), bubblewrap)
    assert marks.score == 0, marks
    assert "expected:" in feedback and " failed:" not in feedback, feedback


@pytest.mark.parametrize("which", [0, 1])
def test_a_mistake_earns_part_and_is_explained(name, which, bubblewrap):
    *edit, explanation = MISTAKES[name][which]
    marks, feedback = mark(name, edited(name, *edit), bubblewrap)
    assert 0 < marks.score < 100, feedback
    assert explanation in feedback, feedback
