"""Writes docs/api.md and docs/shipped-bricks.md from the docstrings in the source."""

import ast
import inspect
import re
from collections.abc import Iterator
from enum import Enum
from importlib import import_module
from pathlib import Path
from typing import Any

import coosca
from coosca import core
from coosca.core.base import BaseCore

DOCS = Path(__file__).parent.parent
PACKAGES = (
    *("core", "pipeline", "isa", "bus", "system", "export", "software", "simulate", "testing"),
    *("verify", "verify.random", "verify.compliance", "verify.formal", "verify.mutation"),
    *("synthesize", "measure", "neural", "teach", "foreign", "integration"),
)
BASES = (core.Brick, core.Unit, core.MemoryUnit)
GROUPS = {
    "fetch": "Fetching and predicting",
    "decode": "Decoding and hazards",
    "execute": "Computing",
    "floating": "Floating point",
    "memory": "Memory",
    "mmu": "Virtual memory",
    "privileged": "Modes and CSRs",
    "halting": "Halting",
    "debug": "Debugging through JTAG",
}
_NOTICE = "<!-- docs/generate/reference.py writes this page. -->"


def is_shipped_brick(thing: Any) -> bool:
    kinds = (core.Brick, core.Replacement)
    return inspect.isclass(thing) and issubclass(thing, kinds) and thing not in BASES


def call_of(name: str, thing: Any) -> str:
    """How it is called, without the annotations."""
    if not callable(thing) or (inspect.isclass(thing) and issubclass(thing, Enum | Exception)):
        return name
    try:
        signature = inspect.signature(thing)
    except ValueError:
        return name
    parameters = [
        each.replace(annotation=each.empty, default=_shown(each.default))
        for each in signature.parameters.values()
        if each.name != "self" and not each.name.startswith("_")
    ]
    return f"{name}{inspect.Signature(parameters)}"


class _Text(str):
    __repr__ = str.__str__


def _shown(default: Any) -> Any:
    if default is inspect.Parameter.empty:
        return default
    if inspect.isclass(default) or inspect.isfunction(default):
        return _Text(default.__name__)
    if isinstance(default, Path):
        return str(default)
    return _Text("...") if re.search("[<>]", repr(default)) else default


def prose(thing: Any) -> str:
    return escaped(inspect.cleandoc(thing.__doc__ or ""))


def escaped(text: str) -> str:
    """Markdown would take a name such as <stdio.h> for a tag, unless it is in backquotes."""
    return re.sub(r"`[^`]*`|<", lambda found: "&lt;" if found[0] == "<" else found[0], text)


def one_line(text: str) -> str:
    return " ".join(escaped(text).split("\n\n")[0].split()).replace("|", "\\|")


def members_of(kind: type) -> Iterator[tuple[str, str]]:
    """Each public member that has a docstring, in the order of the source."""
    tree = ast.parse(Path(inspect.getfile(kind)).read_bytes())
    body = next(n for n in tree.body if getattr(n, "name", "") == kind.__name__).body  # type: ignore
    for node, following in zip(body, [*body[1:], None], strict=True):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            if not node.name.startswith("_") and (text := ast.get_docstring(node)):
                member = getattr(kind, node.name)
                yield call_of(node.name, member), one_line(text)
        elif isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(following, ast.Expr):
            name = ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
            if isinstance(following.value, ast.Constant) and not name.startswith("_"):
                yield name, one_line(str(following.value.value))


def inherited_members(kind: type) -> Iterator[tuple[str, str]]:
    """Those of a core's base, which no package exports."""
    if BaseCore in kind.__bases__:
        own = {call for call, _ in members_of(kind)}
        yield from (member for member in members_of(BaseCore) if member[0] not in own)


def entry(name: str, thing: Any) -> list[str]:
    lines = [f"### {name}", "", f"`{call_of(name, thing)}`", "", prose(thing), ""]
    if inspect.isclass(thing) and (members := [*members_of(thing), *inherited_members(thing)]):
        lines += ["| Member | Meaning |", "|---|---|"]
        lines += [*(f"| `{call}` | {text} |" for call, text in members), ""]
    return lines


def api_page() -> str:
    lines = ["# The Python API", "", _NOTICE, ""]
    lines += [
        "These are the names that each package exports. The bricks that a design can list are in",
        "[The shipped bricks](shipped-bricks.md).",
        "",
    ]
    for package in PACKAGES:
        module = import_module(f"coosca.{package}")
        things = {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
        described = {
            name: thing
            for name, thing in things.items()
            if inspect.isclass(thing) or inspect.isroutine(thing)
        }
        lines += [f"## coosca.{package}", "", one_line(module.__doc__ or ""), ""]
        if others := [f"`{name}`" for name in things if name not in described]:
            lines += [f"It also has {', '.join(others)}.", ""]
        for name, thing in described.items():
            lines += [] if is_shipped_brick(thing) else entry(name, thing)
    return "\n".join(lines)


def facts_of(kind: Any) -> str:
    source = Path(inspect.getfile(kind)).relative_to(Path(coosca.__file__).parent.parent)
    sentences = [f"Its source is [{source.name}](../{source.as_posix()})."]
    family = [
        k.__name__ for k in kind.__mro__[1:] if is_shipped_brick(k) and k.__name__ in core.__all__
    ]
    if family:
        sentences.append(f"It is a kind of `{family[0]}`.")
    if needs := [f"`{each.__name__}`" for each in getattr(kind, "needs", ())]:
        sentences.append(f"It needs {', '.join(needs)}.")
    if names := list(dict.fromkeys(each.name for each in vars(kind).get("instructions", ()))):
        sentences.append(f"It executes {', '.join(names)}.")
    return " ".join(sentences)


def bricks_page() -> str:
    lines = ["# The shipped bricks", "", _NOTICE, ""]
    lines += [
        "Each is imported from `coosca.core`, and is shown with its options and their defaults.",
        "A unit's options `at`, `late` and `lanes` are those of every [`Unit`](bricks.md#unit).",
        "",
    ]
    bricks = [kind for name in core.__all__ if is_shipped_brick(kind := getattr(core, name))]
    for folder, title in GROUPS.items():
        lines += [f"## {title}", ""]
        for kind in (each for each in bricks if each.__module__.split(".")[2] == folder):
            heading, body = entry(kind.__name__, kind)[:6], entry(kind.__name__, kind)[6:]
            lines += [*heading, facts_of(kind), "", *body]
    return "\n".join(lines)


PAGES = {DOCS / "api.md": api_page, DOCS / "shipped-bricks.md": bricks_page}

if __name__ == "__main__":
    for path, page in PAGES.items():
        path.write_text(page(), encoding="utf-8")
