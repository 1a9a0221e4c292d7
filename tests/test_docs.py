"""Follows each page as a reader would: its code blocks in order, in an empty folder.

- A block whose first line is a comment with a file name, such as `# popcount.py` or
  `/* count.c */`, is saved as that file.
- Any other `python` block is run, in a namespace that the page's blocks share.
- In a `console` block, the `$` lines that call coosca, or pytest on a file, are run by the shell,
  and `cd` is followed. A command must succeed, unless it ends with `# exits with N`. It must
  print the lines shown under it, in order; there, a number stands for any, and `...` for any text.
- A command that ends with `# takes minutes` runs only when COOSCA_LONG_EXAMPLES is set.
- Other blocks, such as `sh` and `py`, are only for reading.
"""

import os
import re
import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parent.parent
QUICK_PAGES = {"bricks.md", "handout.md"}

BLOCK = re.compile(r"^( *)```(\w*)[^\n]*\n(.*?)^\1```$", re.M | re.S)
FILE_NAME = re.compile(r"(?:#|//|/\*) ([\w/-]+\.\w+)(?: \*/)?\n")
RUNS = re.compile(r"(?:^|[|&] )(?:\w+=\S+ )*(?:coosca|pytest .*\.py)(?!\S)")
NUMBER = r"0x[0-9a-f_]+|\d+(?:[,._]\d+)*"


class Block(NamedTuple):
    language: str
    line: int
    text: str


def blocks_of(page):
    text = page.read_text(encoding="utf-8")
    return [
        Block(found[2], text.count("\n", 0, found.start()) + 2, textwrap.dedent(found[3]))
        for found in BLOCK.finditer(text)
    ]


def commands_of(block):
    """Each command that is to be run, and the lines shown under it."""
    for part in re.split(r"^\$ ", block.text.replace("\\\n", " "), flags=re.M)[1:]:
        command, *shown = part.splitlines()
        command = re.sub(r"\buv run (?=coosca|pytest)", "", command)
        too_long = command.endswith("# takes minutes") and "COOSCA_LONG_EXAMPLES" not in os.environ
        installs = command.startswith(("pip ", "sudo "))
        if (RUNS.search(command) or command.startswith("cd ")) and not too_long and not installs:
            yield command, [line for line in shown if line.strip()]


def missing_line(shown, printed):
    """The first of the lines `shown` that `printed` does not have in its turn."""
    lines = iter(" ".join(line.split()) for line in printed.splitlines())
    for line in shown:
        pieces = (re.split(NUMBER, piece) for piece in " ".join(line.split()).split("..."))
        pattern = ".*".join(f"(?:{NUMBER})".join(map(re.escape, piece)) for piece in pieces)
        if line.strip() != "..." and not any(re.fullmatch(pattern, each) for each in lines):
            return line
    return None


def run_command(command, shown):
    if command.startswith("cd "):
        os.chdir(command.removeprefix("cd "))
        return
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        command,
        shell=True,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        timeout=3600,
    )
    status = re.search(r"# exits with (\d+)$", command)
    assert done.returncode == (int(status[1]) if status else 0), f"$ {command}\n{done.stdout}"
    line = missing_line(shown, done.stdout)
    assert line is None, f"$ {command}\n{done.stdout}\nlacks the line: {line}"


def follow(page, monkeypatch):
    module = ModuleType("page")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.syspath_prepend(Path.cwd())
    for block in blocks_of(page):
        if named := FILE_NAME.match(block.text):
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(block.text, encoding="utf-8")
        elif block.language == "python":
            # The padding makes a traceback show the page's own line numbers.
            exec(compile("\n" * (block.line - 1) + block.text, page, "exec"), vars(module))
        elif block.language == "console":
            for command, shown in commands_of(block):
                run_command(command, shown)


def has_examples(page):
    return any(
        block.language == "python" or (block.language == "console" and any(commands_of(block)))
        for block in blocks_of(page)
    )


PAGES = [
    ROOT / "README.md",
    *sorted((ROOT / "docs").rglob("*.md")),
    ROOT / "labs/primer/handout.md",
]


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[] if page.name in QUICK_PAGES else pytest.mark.slow)
        for page in PAGES
        if has_examples(page)
    ],
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow(page, monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!\w+:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "text",
    [
        "```python\nassert 1 + 1 == 3\n```",
        "```console\n$ coosca frobnicate\n```",
        "```console\n$ coosca --version  # exits with 125\n```",
        "```console\n$ coosca --version\nverilator 5.0\n```",
    ],
)
def test_a_wrong_example_is_noticed(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("page.md").write_text(text)
    with pytest.raises(AssertionError):
        follow(Path("page.md"), monkeypatch)
