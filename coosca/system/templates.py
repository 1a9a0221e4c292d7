"""Writes a small design file for a user to edit."""

import os
import re
import shlex
from pathlib import Path

from coosca.errors import CooscaError, suggest
from coosca.isa.extensions import STANDARD
from coosca.pipeline import snake_case
from coosca.tools import shipped, write_atomically

TEMPLATES = {
    "instruction": ("templates", "instruction.py"),
    "device": ("templates", "device.py"),
    "design": ("five_stage.py",),
}

_DESIGN_HEADER = '''"""A design of your own. Try it: `coosca run hello --design FILE.py`.

It starts as a copy of five_stage. Add, swap or move bricks and stages; each argument of `design`
is an option for `--set`.
"""'''

# A part's name becomes a Python class, a C function and a mnemonic. These mean something already.
_TAKEN = """
    abs auto bool break call case char const continue default div do double else enum exit extern
    float for free goto if inline int labs log long main malloc printf putchar puts rand read
    register remove return short signed sin cos exp pow round sizeof sqrt static struct switch time
    clock index ffs typedef union unsigned void volatile while write true false none
    j jr la li mv neg nop not ret tail
    alu atomics branches compressed counters decode decoder execute fences fetch align aligner
    forwarding stalling shifter writeback pmp retirement
    boot_rom clint finisher gpio plic ram uart soc core design device instruction
    literal module mux unit value
"""


def write_template(kind: str, path: str | os.PathLike) -> Path:
    """Make a file with an "instruction", a "device" or a "design". It never overwrites one."""
    if kind not in TEMPLATES:
        raise CooscaError(f"There is no template called {kind}. {suggest(kind, TEMPLATES)}")
    path = Path(path).expanduser()
    if path.name in ("", "..") or path.suffix.lower() not in ("", ".py"):
        raise CooscaError(f"{path} cannot be a design, which is a Python file ending in .py.")
    path = path if path.suffix else path.with_suffix(".py")
    if os.path.lexists(path):
        raise CooscaError(f"{path} exists already. Choose another name, or delete it first.")

    text = shipped("soc", *TEMPLATES[kind]).read_text(encoding="utf-8")
    if kind == "design":
        text = _DESIGN_HEADER + text.split('"""', 2)[2]
    name = _part_name(path.stem) or f"my_{kind}"
    in_docstring = re.sub(r'[\\"]', r"\\\g<0>", shlex.quote(path.name))
    words = {
        "MyPart": "".join(word.capitalize() for word in name.split("_")),
        "my_part": name,
        "MY_PART": name.upper(),
        "FILE.py": in_docstring,
    }
    write_atomically(path, re.sub("|".join(words), lambda found: words[found[0]], text))
    return path


def _part_name(stem: str) -> str | None:
    """The file's name in snake case, if a part can go by that."""
    name = snake_case(stem).strip("_")
    taken = {*_TAKEN.split(), *(each.name for each in STANDARD)}
    # The class's name must lead back to the same name, which `crc_8` or `a_b` would not.
    usable = re.fullmatch(r"([a-z][a-z0-9]+_)*[a-z][a-z0-9]*", name) and name not in taken
    return name if usable else None
