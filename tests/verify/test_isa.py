import re
from dataclasses import replace

import pytest

from coosca.errors import CooscaError
from coosca.software import assemble, isa_tests
from coosca.software.riscv_tests import IsaTest
from coosca.verify import Report, TestResult, verify_isa
from tests.software.support import design


@pytest.mark.parametrize(("name", "count"), [("five_stage", 99), ("tiny", 61), ("standard", 190)])
def test_every_test_that_applies_passes(name, count):
    report = verify_isa(design(name), jobs=1)
    assert (report.failed, report.passed) == (0, count), report.summary()
    assert all(test.reason for test in report.having("skipped"))


def test_standard_skips_only_what_is_optional():
    skipped = {test.name for test in isa_tests(design("standard").platform) if test.skip_reason}
    ours = {name for name in skipped if re.match(r"rv64(u[imac]|[ms]i)-", name)}
    assert ours == {"rv64ui-p-ma_data", "rv64ui-v-ma_data", "rv64mi-p-breakpoint"}


def test_an_extension_with_no_packaged_tests_is_not_passed_in_silence():
    report = verify_isa(design("standard", bitmanip=True), only=["zb"])
    assert (report.skipped, report.ok) == (3, False)


def test_a_failing_check_is_reported(monkeypatch):
    fails_check_5 = "_start: li t0, 0x53333; li t1, 0x100000; sw t0, 0(t1); 1: j 1b"
    monkeypatch.setattr(IsaTest, "build", lambda _, platform: assemble(fails_check_5, platform))
    report = verify_isa(design(), only=["ui-p-lui"])
    assert report.summary() == "FAILED rv64ui-p-lui: check 5 failed\n0 passed, 1 failed, 0 skipped"


def test_the_suite_notices_a_wrong_instruction(monkeypatch):
    build = IsaTest.build

    def with_xor_as_or(test, platform):
        program = build(test, platform)
        code, *rest = program.segments
        data = code.data.replace(
            (0x0020C733).to_bytes(4, "little"), (0x0020E733).to_bytes(4, "little")
        )
        return replace(program, segments=(replace(code, data=data), *rest))

    monkeypatch.setattr(IsaTest, "build", with_xor_as_or)
    assert [t.name for t in verify_isa(design(), only=["xor"], jobs=1).having("failed")] == [
        "rv64ui-p-xor"
    ]


def test_a_name_that_matches_nothing():
    with pytest.raises(CooscaError, match="No test matches rv32"):
        verify_isa(design(), only=["rv32"])


def test_json_has_counts_and_tests():
    report = Report([TestResult("a", "passed", details={"cycles": 3})], {"instructions": 2})
    test = {"name": "a", "status": "passed", "reason": "", "cycles": 3}
    counts = {"passed": 1, "failed": 0, "skipped": 0}
    assert report.to_json() == {**counts, "instructions": 2, "tests": [test]}
