"""Submissions and lab folders as people really save them."""

import zipfile

import pytest

from coosca.errors import CooscaError
from coosca.teach import Wrong, find_lab, start_lab
from coosca.teach.cores import refuse_foreign_code
from coosca.teach.submissions import read_submission
from coosca.teach.withheld import near_copies, withheld_classes
from coosca.tools import shipped
from tests.teach.answers import write

ALU = find_lab("alu")


def archive(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_messy_archive_gives_clean_files(tmp_path, encoding):
    text = "# 两个数的加法\r\nx = 1\r\n".encode(encoding)
    members = {"my lab\\作业\\ALU.py": text, "__MACOSX/alu.py": b"?"}
    files = read_submission(archive(tmp_path / "a.zip", members), ALU).files
    assert files == {"alu.py": "# 两个数的加法\nx = 1\n".encode()}


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({}, "is empty"),
        ({"../alu.py": "x"}, "leads out of its folder"),
        ({"alu.py": " " * (2 << 20)}, "over 1 MiB"),
        ({"notes.txt": "x"}, "has no alu.py or alu.v. It has: a.zip/notes.txt"),
    ],
)
def test_a_bad_archive_is_explained(tmp_path, members, message):
    with pytest.raises(Wrong, match=message):
        read_submission(archive(tmp_path / "a.zip", members), ALU)


def test_a_link_is_not_followed(tmp_path):
    (tmp_path / "solution.py").write_text("x = 1")
    (tmp_path / "alice").mkdir()
    (tmp_path / "alice" / "alu.py").symlink_to(tmp_path / "solution.py")
    (tmp_path / "alice" / "up").symlink_to(tmp_path)
    with pytest.raises(Wrong, match="is a link"):
        read_submission(tmp_path / "alice", ALU)


SKELETON = (ALU.folder / "skeleton" / "alu.py").read_text()
LINUX_NOTE = '{"format": 1, "lab": "linux", "shipped": true}'


@pytest.mark.parametrize(
    ("members", "is_flagged"),
    [
        ({"alu.py": SKELETON.replace("\n", "\r\n"), "my-alu/alu.py": "mine"}, False),
        ({"alu.py": SKELETON, "alu (1).py": "mine"}, False),
        ({"alu.py.txt": "mine"}, False),
        ({"a/alu.py": "mine", "b/alu.py": "mine"}, False),
        ({"a/alu.py": "old", "a/my_core.py": "", "b/c/alu.py": "mine"}, False),
        ({"a/alu.py": "old", "a/.coosca-lab/copy.json": LINUX_NOTE, "b/alu.py": "mine"}, False),
        ({"a/alu.py": "mine", "a/my_core.py": "", "b/alu.py": SKELETON}, False),
        ({"alu.py": "mine", "old/alu.py": "old"}, True),
        ({"a/alu.py": "mine", "b/alu.py": "other"}, True),
        ({"alu.py": "mine", "alu-1.py": "other"}, True),
    ],
)
@pytest.mark.parametrize("is_zip", [True, False])
def test_the_choice_between_copies(tmp_path, members, is_flagged, is_zip):
    path = archive(tmp_path / "a.zip", members) if is_zip else write(tmp_path, members)
    submission = read_submission(path, ALU)
    assert submission.files["alu.py"] == b"mine"
    assert any("more than one alu.py" in note for note in submission.notes) == is_flagged


def test_the_last_lab_is_marked_on_its_own_copies(tmp_path):
    write(tmp_path, {"alu/alu.py": "old", "z/last/alu.py": "new", "z/last/my_core.py": ""})
    assert read_submission(tmp_path, find_lab("linux")).files["alu.py"] == b"new"


def test_work_in_a_zip_beside_the_skeleton(tmp_path):
    archive(write(tmp_path, {"alu.py": SKELETON}) / "work.zip", {"alu.py": "mine", "adder.py": ""})
    assert read_submission(tmp_path, ALU).files == {"alu.py": b"mine", "adder.py": b""}


def test_starting_never_overwrites(tmp_path):
    (tmp_path / "alu.py").write_text("mine")
    with pytest.raises(CooscaError, match=r"already has alu\.py"):
        start_lab(find_lab("2"), tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_the_last_step_gathers_earlier_work(tmp_path):
    start_lab(find_lab("alu"), tmp_path / "two")
    (tmp_path / "two" / "alu.py").write_text("mine")
    assert start_lab(find_lab("linux"), tmp_path / "last")["walker.py"] is None
    assert (tmp_path / "last" / "alu.py").read_text() == "mine"


def test_a_renamed_copy_of_a_shipped_brick_is_flagged():
    source = shipped("coosca", "core", "execute", "alu.py").read_bytes()
    copy = source.replace(b"class Alu", b"class MyAlu").replace(b"rs1", b"first")
    (flag,) = near_copies({"alu.py": copy}, withheld_classes(["Alu"], []), [])
    assert "near copy of coosca's Alu" in flag


def test_a_core_may_hold_only_plain_verilog():
    refuse_foreign_code("assign \\a$1 = $signed(b); // $finish")
    with pytest.raises(Wrong, match=r"\$finish"):
        refuse_foreign_code("initial $finish;")
