"""Each folder of coosca imports only those before it."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import coosca

PACKAGE = Path(coosca.__file__).parent
ORDER = [
    *("errors", "tools", "netlist", "isa", "pipeline", "bus", "core", "system", "foreign", "tops"),
    *("export", "software", "integration", "simulate", "debian", "testing", "verify", "boards"),
    *("synthesize", "neural", "measure", "sandbox", "teach", "server", "cli"),
]


def parts_imported(source, package):
    """Imports inside functions, and those for type checking, count too."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{module}.{alias.name}" for alias in node.names]
    return {name.split(".")[1] for name in names if name.startswith("coosca.")}


def imports_of(folder):
    return {
        (str(file.relative_to(PACKAGE)), part)
        for file in (PACKAGE / folder).rglob("*.py")
        for part in parts_imported(
            file.read_bytes(), ".".join(file.relative_to(PACKAGE.parent).parent.parts)
        )
    }


def test_every_folder_has_its_place():
    assert {file.parent.name for file in PACKAGE.glob("*/__init__.py")} <= set(ORDER)


@pytest.mark.parametrize("folder", ORDER[1:-1])
def test_a_folder_imports_none_after_it(folder):
    later = ORDER[ORDER.index(folder) + 1 :]
    assert {(file, part) for file, part in imports_of(folder) if part in later} == set()


def test_the_pipeline_knows_nothing_of_risc_v():
    assert {part for _, part in imports_of("pipeline")} == {"errors", "pipeline"}


def test_every_form_of_import_is_seen():
    source = "import coosca.cli.main\nfrom coosca import teach\ndef f():\n from ..verify import isa"
    assert parts_imported(source, "coosca.core") == {"cli", "teach", "verify"}
