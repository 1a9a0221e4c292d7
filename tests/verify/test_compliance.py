import json
import shutil
from pathlib import Path
from random import Random

import pytest

from coosca.errors import CooscaError
from coosca.isa.compressed import forms_at
from coosca.isa.extensions import EXTENSIONS, at_width
from coosca.tools import Parcel
from coosca.verify.compliance import verify_compliance
from coosca.verify.compliance.cases import BOUNDARIES, cases
from coosca.verify.compliance.configuration import isa_specification
from coosca.verify.compliance.float_cases import float_forms, register_choices
from coosca.verify.compliance.forms import forms
from coosca.verify.compliance.needs import Needs
from coosca.verify.compliance.running import ArchitecturalTest
from coosca.verify.compliance.suite import find_suite
from tests.software.support import coosca, design, write

FAULTY = Path(__file__).with_name("faulty.py")
FORMS = {form.name: form for form in forms()}


def hart(name, **settings):
    return design(name, **settings).platform.hart


@pytest.fixture
def checkout(tmp_path):
    """Laid out as the official repository, with a few packaged tests made into RV64 ones."""
    packaged, top = find_suite(None, hart("tiny")), tmp_path / "架构 tests" / "riscv-test-suite"
    shutil.copytree(packaged.headers, top / "env")
    for name in ("I/src/fence-01", "privilege/src/ecall", "privilege/src/misalign-lw-01"):
        text = (packaged.tests / "rv32i_m" / f"{name}.S").read_text()
        write(top, f"rv32i_m/{name}.S", text)
        wide = text.replace("RV32", "RV64").replace(".*32.*", ".*64.*")
        write(top, f"rv64i_m/{name}.S", "\ufeff" + wide.replace("\n", "\r\n"))
    write(top, "rv64i_m/D/src/fadd.S", 'RVTEST_ISA("RV64IFD")')
    return top.parent


def test_the_generated_suite_has_every_instruction():
    standard = {each.name for name in "ima" for each in at_width(EXTENSIONS[name], 64)}
    compressed = {form.name for form in forms_at(64) if form.expansion}
    assert len(standard) == 52 + 13 + 22
    assert standard | compressed <= set(FORMS)


@pytest.mark.parametrize(
    "name", ["sub", "mulw", "amomin.w", "sb", "blt", "c.and", "c.ldsp", "jalr"]
)
def test_cases_use_every_register_and_immediate(name):
    form, made = FORMS[name], list(cases(FORMS[name]))
    for place in ("rd", "rs1", "rs2"):
        assert {getattr(case, place) for case in made} - {None} == set(getattr(form, place))
    assert {case.imm for case in made} == set(form.immediates)


def test_cases_alias_registers_and_cross_the_boundaries():
    made = list(cases(FORMS["div"]))
    patterns = {(c.rd == c.rs1, c.rd == c.rs2, c.rs1 == c.rs2) for c in made}
    assert len(patterns) == 5
    pairs = {(case.first, case.second) for case in made}
    assert {(1 << 63, (1 << 64) - 1), *((value, 0) for value in BOUNDARIES)} <= pairs
    assert {-2048, -1, 0, 2047} <= set(FORMS["addi"].immediates)
    assert {-4096, 4092} <= set(FORMS["beq"].immediates)


def test_the_generated_suite_has_every_floating_point_instruction_and_register():
    made = {form.name: form for form in float_forms()}
    compressed = {form.name for form in forms_at(64, ("f", "d")) if form.needs}
    assert set(made) == {each.name for name in "fd" for each in EXTENSIONS[name]} | compressed
    choices = list(register_choices(made["fmadd.d"], Random(1)))
    assert all({each[name] for each in choices} == set(range(32)) for name in choices[0])
    assert {"frd": 8, "frs1": 8, "frs2": 8, "frs3": 8} in choices


GUARDS_A_WORD = "csrw pmpaddr3, x4\nTEST_FOR_EXECUTION:"


@pytest.mark.parametrize(
    ("name", "isa", "text", "reason"),
    [
        ("virt", "RV32IF_Zicsr,RV64IFD_Zicsr,RV64EF_Zicsr", "", None),
        ("standard", "RV64IFD_Zicsr,RV64IF_Zicsr", "", "needs the F extension"),
        ("virt", "RV64IM_Zca_Zcb_Zbb", "", "needs the Zbb and Zcb extensions"),
        ("virt", "RV64I", 'RVTEST_CASE(0,"//check ISA:=regex(.*Svadu.*)")', "the Svadu extension"),
        ("five_stage", "RV64I", 'RVTEST_CASE(0,"def rvtest_strap_routine")', "supervisor mode"),
        ("five_stage", "RV64I", "  csrc pmpcfgi, a5", "needs physical memory protection"),
        ("standard", "RV64I", "csrw pmpaddr7, x4 // not pmpaddr8", None),
        ("standard", "RV64I", "csrw pmpaddr15, x4", "needs 16 PMP entries"),
        ("standard", "RV64I", GUARDS_A_WORD, "needs a PMP grain of 4 bytes"),
        ("virt", "RV64I", GUARDS_A_WORD, None),
    ],
)
def test_why_a_test_does_not_apply(tmp_path, name, isa, text, reason):
    found = Needs(write(tmp_path, "a.S", f'RVTEST_ISA("{isa}")\n{text}\n')).unmet_by(hart(name))
    assert found.endswith(reason) if reason else found is None


def test_what_only_gnus_assembler_takes_is_built():
    source = b"""#include "model_test.h"
        RVMODEL_BOOT
        rvtest_entry_point:
        main:
        #define BETWEEN
        main:
        .if (1 == Vmode) || (1f == 2b)
        .error "It is not."
        .endif
    """
    headers = find_suite(None, hart("tiny")).headers
    test = ArchitecturalTest("a", source, Parcel.pack(headers, []), "RV64I", ())
    assert test.build(design().platform).exists()


def test_the_yaml_follows_the_design():
    assert isa_specification(hart("tiny"))["hart0"]["ISA"] == "RV32IMCZicntr_Zicsr_Zifencei"
    standard = isa_specification(hart("standard"))["hart0"]
    assert standard["misa"]["reset-val"] == 0x8000_0000_0014_1105
    virt = isa_specification(hart("virt"))["hart0"]
    assert virt["ISA"].startswith("RV64IMAFDCSU") and virt["pmp_granularity"] == 0


@pytest.mark.parametrize(
    ("inside", "count"),
    [("", 4), ("riscv-test-suite", 4), ("riscv-test-suite/rv64i_m/privilege/src", 2)],
)
def test_a_checkout_is_found_from_any_folder_in_it(checkout, inside, count):
    suite = find_suite(checkout / inside, hart("standard"))
    assert suite.headers == checkout / "riscv-test-suite" / "env"
    assert len(suite.candidates(hart("standard"))) == count


def test_what_is_not_a_suite(tmp_path, checkout):
    with pytest.raises(CooscaError, match="no folder"):
        verify_compliance(design(), suite=tmp_path / "missing")
    with pytest.raises(CooscaError, match=r"release 3\.x"):
        verify_compliance(design(), suite=tmp_path)
    with pytest.raises(CooscaError, match="No test applies to rv64"):
        verify_compliance(design(), suite=checkout / "riscv-test-suite" / "rv32i_m")
    with pytest.raises(CooscaError, match="D/fadd needs the D and F extensions"):
        verify_compliance(design(), suite=checkout, only=["fadd"])
    with pytest.raises(CooscaError, match="No test matches nonesuch"):
        verify_compliance(design(), suite=checkout, only=["nonesuch"])


def test_a_users_page_is_not_overwritten(tmp_path):
    with pytest.raises(CooscaError, match="not an earlier report"):
        verify_compliance(design(), report=write(tmp_path, "index.html", "mine"))


@pytest.mark.slow
def test_tiny_passes_the_packaged_official_tests():
    report = verify_compliance(design("tiny"))
    assert (report.passed, report.failed, report.extra["suite"]) == (90, 0, "official")


@pytest.mark.campaign
def test_five_stage_passes_the_generated_suite_which_says_what_it_is(tmp_path):
    report = verify_compliance(design(), report=tmp_path / "report.html")
    assert (report.passed, report.failed, report.extra["suite"]) == (121, 0, "generated")
    assert all(test.name.startswith("generated/") for test in report.tests)
    page = (tmp_path / "report.html").read_text()
    assert "a generated suite, not the official tests" in page and "121Passed" in page


@pytest.mark.campaign
def test_virt_passes_the_generated_floating_point_tests():
    report = verify_compliance(design("virt"), only=["/F/", "/D/"])
    assert (report.passed, report.failed, report.skipped) == (66, 0, 0), report.summary()


@pytest.mark.campaign
def test_standard_passes_a_users_checkout(checkout):
    report = verify_compliance(design("standard"), suite=checkout)
    assert (report.passed, report.failed, report.skipped) == (3, 0, 1), report.summary()


@pytest.mark.campaign
def test_riscof_selecting_nothing_is_an_error(checkout):
    source = checkout / "riscv-test-suite/rv64i_m/I/src/fence-01.S"
    source.write_text(source.read_text().replace(".*I.*", ".*Zicond.*"))
    with pytest.raises(CooscaError, match="No test applies"):
        verify_compliance(design(), suite=source.parent)


@pytest.mark.slow
def test_a_faulty_core_fails(tmp_path):
    words = "verify", "compliance", "I/sr", "--design", FAULTY, "--json", "result.json"
    assert coosca(*words, cwd=tmp_path)[0] == 1
    tests = json.loads((tmp_path / "result.json").read_text())["tests"]
    assert [test["name"] for test in tests if test["status"] == "failed"] == ["rv32i_m/I/sra-01"]
    assert "1Failed" in (tmp_path / "compliance.html").read_text()


@pytest.mark.slow
def test_signatures_are_compared_even_when_lock_step_agrees(checkout):
    source = checkout / "riscv-test-suite/rv64i_m/privilege/src/ecall.S"
    source.write_text(source.read_text().replace("    ecall", "csrr x2, marchid"))
    (test,) = verify_compliance(design(), suite=checkout, only=["ecall"]).tests
    assert "is 00000000, where Spike's is 00000005" in test.reason
