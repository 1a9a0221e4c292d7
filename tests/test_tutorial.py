"""Makes each slip in the tutorial's table, and looks for the words that the table promises."""

import re
from pathlib import Path

import pytest

from coosca.cli.main import main
from tests.test_docs import FILE_NAME, ROOT, blocks_of

PAGE = ROOT / "docs" / "tutorial.md"
ENCODING = "funct7=0)]\n"


def slip(row, status, edits):
    return pytest.param(row, status, edits, id=row, marks=[pytest.mark.slow] * (status == 126))


@pytest.mark.parametrize(
    ("row", "status", "edits"),
    [
        slip("A taken encoding", 125, {"opcode=CUSTOM_0": "opcode=0x33"}),
        slip("A wrong width", 126, {"Signal(range(self.xlen + 1))": "Signal(4)"}),
        slip("A model that disagrees", 126, {"(rs1 ^ rs2).bit_count": "(rs1 & rs2).bit_count"}),
        slip(
            "A missing stage",
            125,
            {"import Unit": "import Align, Unit", ENCODING: f"{ENCODING}    at = Align\n"},
        ),
    ],
)
def test_a_slip_is_shown_at_the_users_line(row, status, edits, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for block in blocks_of(PAGE):
        if named := FILE_NAME.match(block.text):
            text = block.text
            for right, wrong in edits.items():
                text = text.replace(right, wrong)
            Path(named[1]).write_text(text)
    promised = re.search(rf"^\| {row}:.*`(.+)` \|$", PAGE.read_text(encoding="utf-8"), re.M)[1]
    assert main(["run", "distance.c", "--design", "hamming.py"]) == status
    assert promised in capsys.readouterr().err.replace(f"{tmp_path.resolve()}/", "")
