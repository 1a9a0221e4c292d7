"""The four labs in which a student builds a whole CPU."""

import pytest

from coosca.teach import find_lab, start_lab
from coosca.teach.languages import LANGUAGES
from coosca.teach.marking import grading_sandbox, mark_files
from coosca.teach.submissions import read_submission
from tests.teach.answers import CPU_LABS, whole_cpu, write
from tests.teach.mutants import Forking

AMARANTH, VERILOG = LANGUAGES
slow, campaign = pytest.mark.slow, pytest.mark.campaign


def marked(name, files, bubblewrap=None):
    lab = find_lab(name)
    sandbox = grading_sandbox(lab, bubblewrap) if bubblewrap else Forking(None, lab.limits)
    marks = mark_files(lab, files, sandbox)
    return marks, "\n".join(test.message for test in marks.tests if test.status == "failed")


def case(*values, in_ci=False):
    return pytest.param(*values, marks=[] if in_ci else campaign)


@slow
@pytest.mark.parametrize(
    ("name", "language"),
    [
        case(name, language, in_ci=language == LANGUAGES[number % 2])
        for number, name in enumerate(CPU_LABS)
        for language in LANGUAGES
    ],
)
def test_the_solution_scores_full_marks(name, language, bubblewrap):
    marks, feedback = marked(name, whole_cpu(name, language), bubblewrap)
    assert marks.score == marks.max_score == 100, feedback


@slow
@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("name", [case(name, in_ci=name == "cpu") for name in CPU_LABS])
def test_the_skeleton_builds_but_fails(name, language):
    files = {file: path.read_bytes() for file, path in find_lab(name).skeleton(language).items()}
    marks, feedback = marked(name, files)
    assert marks.score == 0 and "The core never finishes `" in feedback, feedback


MISTAKES = {
    "sra fills with zeros": case(
        *("cpu", VERILOG, "insn[30] & rs1[31]", "1'b0"),
        *(70, "`sra a0, a1, a2` gives a wrong result"),
        in_ci=True,
    ),
    "jalr keeps bit 0": case(
        *("cpu", AMARANTH, "total[1:] << 1", "total"), *(90, "After `jalr ra, -20(t0)`")
    ),
    "sh writes a word": case(
        *("cpu", AMARANTH, "0b0011", "0b1111"), *(70, "`sh a2, 0(a1)` does not write what")
    ),
    "the older result wins": case(
        "pipeline",
        AMARANTH,
        *(
            "(wb.rd, value), (mem.rd, mem.result)",
            "(wb.rd, value), (Mux(mem.rd == wb.rd, 0, mem.rd), mem.result)",
        ),
        *(70, "(written 1 back)"),
        in_ci=True,
    ),
    "no stall": case(
        *("pipeline", VERILOG, "stall = e.is_load", "stall = 0"), *(60, "(written 1 back)")
    ),
    "each load stalls": case(
        *("pipeline", VERILOG, " && (e.rd == rs1 || e.rd == rs2)", ""),
        *(80, "The results are right, but"),
    ),
    "no flush": case(
        *("pipeline", AMARANTH, " & ~jumps", ""), *(65, "did not flush the next instruction")
    ),
    "a negative quotient by zero": case(
        *("traps", VERILOG, " && rs2 != 0", ""), *(70, "`div a0, a1, a2` gives a wrong result")
    ),
    "a trapped store writes": case(
        *("traps", VERILOG, "runs && is_store}", "e_valid && is_store}"),
        *(60, "The core writes to memory when no instruction does"),
    ),
    "a flushed mret works": case(
        *("traps", VERILOG, "if (runs && is_mret) {", "if (is_mret) {"), *(80, "mstatus")
    ),
    "a bubble is interrupted": case(
        *("traps", AMARANTH, "ex.valid & csrs.interrupt", "csrs.interrupt"),
        *(80, "interrupt set that"),
    ),
    "no room for illegal instructions": case(
        *("coremark", VERILOG, "default: legal = 0", "default: legal = 1"), *(0, "must trap")
    ),
    "a slow multiplier": case(
        *("coremark", AMARANTH, "busy, FAST)", "busy, 0)"), *(60, "The run takes")
    ),
}


@slow
@pytest.mark.parametrize(
    ("name", "language", "right", "wrong", "about", "explanation"),
    MISTAKES.values(),
    ids=list(MISTAKES),
)
def test_a_mistake_costs_its_part_and_is_explained(
    name, language, right, wrong, about, explanation, bubblewrap
):
    marks, feedback = marked(name, whole_cpu(name, language, (right, wrong)), bubblewrap)
    assert marks.score == pytest.approx(about, abs=9) and explanation in feedback, feedback


@slow
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        case("self, insn, result, b,", "self, insn, result, Signal(32, init=5),", in_ci=True),
        case("is_(insn, STORE))", "0)"),
    ],
)
def test_true_reports_alone_earn_nothing(right, wrong):
    marks, feedback = marked("cpu", whole_cpu("cpu", AMARANTH, (right, wrong)))
    assert marks.score == 0 and "does not write what it should to memory" in feedback, feedback


@slow
@pytest.mark.parametrize(
    ("name", "edits", "complaint"),
    [
        ("pipeline", [], "Your core does not have five stages"),
        ("cpu", [("      7: result = rs1 & b;\n", "")], "parts.v:45: execute.result is a latch"),
        ("cpu", [("  assign dmem_wmask =", "  wire [3:0] m =")], "cpu.v:6: Nothing drives dmem_w"),
    ],
)
def test_a_core_that_is_built_wrongly(name, edits, complaint, bubblewrap):
    marks, feedback = marked(name, whole_cpu("cpu", VERILOG, *edits), bubblewrap)
    assert marks.score == 0 and complaint in feedback, feedback


def test_each_lab_goes_on_with_the_last_ones_files(tmp_path):
    def start(name, folder, language=None):
        taken = start_lab(find_lab(name), tmp_path / folder, language)
        return set(taken), {path.name for path in (tmp_path / folder).glob("*.*[vy]")}

    start("cpu", "one", VERILOG)
    assert start("pipeline", "too early") == (set(), {"cpu.py", "design.py"})
    (tmp_path / "one/cpu.v").unlink()
    write(tmp_path / "one", work := {"cpu.sv": "// mine", "alu.v": "// mine too"})
    assert start("pipeline", "two") == (set(work), {*work, "design.py"})
    assert "PIPELINE" in (tmp_path / "two/design.py").read_text()
    assert start("pipeline", "afresh", AMARANTH) == (set(), {"cpu.py", "design.py"})
    assert start("coremark", "four") == (set(), {"cpu.py", "design.py"})


def test_of_a_whole_courses_folders_the_labs_own_is_marked(tmp_path):
    write(tmp_path, {f"{name}/cpu.v": f"// {name}" for name in CPU_LABS})
    for name in CPU_LABS:
        assert read_submission(tmp_path, find_lab(name)).files == {"cpu.v": f"// {name}".encode()}
