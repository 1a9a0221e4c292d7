"""Compiling one source file into the cache, again only when it or one of its headers changes."""

import json
import os
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from dataclasses import dataclass
from pathlib import Path

from coosca.software.elf import defined_globals
from coosca.software.toolchain import Flags, Toolchain, picolibc_folder, zig_path
from coosca.tools import cache_root, cached, digest

_FORMAT = 2
# A compiler does not report the files that the assembler reads.
_READS_UNREPORTED_FILES = re.compile(rb"\.(?:incbin|include)\s*\\?\"")


@dataclass(frozen=True)
class ObjectFile:
    path: Path
    defines: frozenset[str]
    warnings: str


def compile_cached(
    toolchain: Toolchain, source: Path, flags: Flags, *, prelude: Path | None = None
) -> ObjectFile:
    """`prelude` is assembly that goes before an assembly source."""

    def build(folder: Path) -> None:
        output, listing = folder / "object.o", folder / "object.d"
        readable, language = _prepare(source, prelude, folder)
        options: Flags = [*flags, *language, "-MD", "-MT", "object", "-MF", listing]
        warnings = toolchain.compile(readable, output, options, name=source)
        # Packaged headers and those in the cache never change under the same name.
        fixed = {cache_root(), picolibc_folder(), zig_path().parent}
        inputs = [file for file in _listed(listing) if fixed.isdisjoint(file.parents)]
        note = {
            "inputs": {str(file): digest(file) for file in inputs},
            "complete": not any(
                _READS_UNREPORTED_FILES.search(file.read_bytes()) for file in [source, *inputs]
            ),
            "defines": defined_globals(output),
            "warnings": warnings,
            "run": run,
        }
        (folder / "note.json").write_text(json.dumps(note))

    run = os.urandom(8).hex()
    # Flags may name folders relative to the working one.
    place = os.getcwd() if any(str(flag).startswith(("-I", "-i")) for flag in flags) else None
    words = [str(source.absolute()), place, *map(str, flags)]
    key = digest(_FORMAT, toolchain.identity, words, source, prelude)
    # Which headers count is known only after a compile. So each stale entry names the next.
    while True:
        folder = cached("object", key, build)
        note = json.loads((folder / "note.json").read_text())
        now = {name: Path(name).is_file() and digest(Path(name)) for name in note["inputs"]}
        if note["run"] == run or (note["complete"] and now == note["inputs"]):
            return ObjectFile(folder / "object.o", frozenset(note["defines"]), note["warnings"])
        key = digest(key, now if note["complete"] else run)


def _prepare(source: Path, prelude: Path | None, folder: Path) -> tuple[Path, list[str]]:
    """The file to hand to the compiler, and the flags that tell its language."""
    content = source.read_bytes()
    is_utf16 = content.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    if is_utf16:
        content = content.decode("utf-16", errors="replace").encode()
    flags = [f"-iquote{source.absolute().parent}"]
    opening = b""
    is_plain = source.suffix == ".s" or source.suffix.lower() == ".asm"
    if is_plain:
        # Not preprocessed, because `# if` and `# define` are fair comments here.
        flags = [
            f"-I{source.absolute().parent}",
            "-x",
            "assembler",
            "-Wno-unused-command-line-argument",
        ]
        opening = prelude.read_bytes() if prelude else b""
    elif source.suffix.lower() == ".c":
        flags += ["-x", "c"]
    else:
        flags += [f"-I{source.absolute().parent}", "-x", "assembler-with-cpp"]
        flags += ["-include", str(prelude)] if prelude else []
    if not is_plain and not is_utf16:
        return source, flags
    name = os.fsencode(source.absolute()).replace(b"\\", b"\\\\").replace(b'"', b'\\"')
    copy = folder / f"source{source.suffix}"
    body = content.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
    copy.write_bytes(opening + b'# 1 "' + name + b'"\n' + body + b"\n")
    return copy, flags


def _listed(listing: Path) -> list[Path]:
    """The files in a make rule, as the compiler wrote it."""
    if not listing.exists():
        return []
    rule = os.fsdecode(listing.read_bytes()).removeprefix("object:").replace("\\\n", " ")
    words = re.findall(r"(?:\\[ #]|[^ \n])+", rule)
    paths = (Path(re.sub(r"\\([ #])", r"\1", word).replace("$$", "$")) for word in words)
    return [path.absolute() for path in paths if path.is_file()]
