"""`lab check` on a folder that may be somebody else's."""

import json

import pytest

from coosca.errors import CooscaError
from coosca.sandbox import runner
from coosca.teach import check_folder, find_lab, start_lab
from coosca.teach.grading.feedback import messages
from coosca.teach.marking import Mark
from tests.teach.answers import write

PARITY = {
    "lab.toml": 'format = 1\ntitle = "Parity"\nfiles = ["parity.py"]',
    "handout.md": "",
    "skeleton/parity.py": "def parity(word):\n    return word[0]\n",
    "rigs.py": """
from amaranth.lib.wiring import In, Out
from coosca.teach.rigs import Rig, student

def gate():
    rig = Rig(word=In(2), odd=Out(1))
    rig.m.d.comb += rig.odd.eq(student("parity", "parity")(rig.word))
    return rig
""",
    "checks.py": """
from coosca.teach import Wrong, check

@check("two", points=10)
def two(work):
    trace = work.elaborate("gate").drive(lambda pins: pins.cycle(word=2).odd)
    if not trace.seen:
        raise Wrong("Wrong parity.", look=trace.wave(0))
""",
}


@pytest.fixture
def lab(tmp_path):
    return find_lab(write(tmp_path / "parity", PARITY))


@pytest.fixture
def copy(tmp_path, lab):
    start_lab(lab, tmp_path / "copy")
    return tmp_path / "copy"


@pytest.mark.parametrize("file", ["parity.py", ".coosca-lab/parity/checks.py"])
def test_no_code_of_the_folder_has_the_users_rights(bubblewrap, copy, tmp_path, file):
    trace = tmp_path / "trace"
    with (copy / file).open("a") as source:
        source.write(f"\nimport os\nif os.path.isdir({str(tmp_path)!r}): os.mkdir({str(trace)!r})")
    (mark,) = check_folder(copy).tests
    assert not trace.exists()
    assert (
        f"open file://{copy}/waves/two.html" in mark.message and (copy / "waves/two.vcd").is_file()
    )


def test_a_folder_cannot_name_checks_elsewhere(copy, lab):
    note = {"format": 1, "lab": str(lab.folder), "shipped": True}
    (copy / ".coosca-lab/copy.json").write_text(json.dumps(note))
    with pytest.raises(CooscaError, match="is damaged"):
        check_folder(copy)


def test_with_no_sandbox_only_a_students_own_copy_is_checked(copy, lab, monkeypatch):
    def missing(name):
        raise CooscaError("Not here.")

    monkeypatch.setattr(runner, "require_tool", missing)
    (copy / "parity.py").write_text("def parity(word):\n    return word.xor()\n")
    assert check_folder(copy).score == check_folder(copy, lab, sandbox=False).score == 10
    with pytest.raises(CooscaError, match="--no-sandbox"):
        check_folder(copy, lab)


def test_a_wave_is_not_written_through_a_link(copy, lab, tmp_path):
    (tmp_path / "other").mkdir()
    (copy / "waves").symlink_to(tmp_path / "other")
    assert check_folder(copy, lab, sandbox=False).score == 0
    assert not list((tmp_path / "other").iterdir())


def test_a_repeated_message_names_the_check_that_has_it():
    texts = {"a": "one\nfault", "b": "another\nfault", "c": "one\nfault", "d": "", "e": ""}
    told = messages(Mark(name, 0, 1, text) for name, text in texts.items())
    assert told == ["one\nfault", "another\nfault", 'The same as under "a".', "", ""]
