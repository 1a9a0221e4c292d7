"""Compiling C++ with the compiler that Verilator was set up for."""

import re
import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from coosca.tools import Tool, processors, require_tool, run_tool

Words = Sequence[str | Path]
_THIS_FILE = Path(__file__).read_bytes()  # as it was imported, even if it is edited meanwhile
_EVERYWHERE = ("-std=c++17", "-fPIC", "-fvisibility=hidden", "-pipe")


@dataclass(frozen=True)
class Compiler:
    verilator: Tool
    root: Path
    """Verilator's own folder, with its runtime under include/."""
    command: tuple[str, ...]

    @property
    def identity(self) -> list[object]:
        """What belongs in the cache key of anything that it builds."""
        return [str(self.root), self.verilator.version, self.command, _THIS_FILE]

    def compile(
        self, jobs: Iterable[Words], folder: Path, done: Callable[[], object] = lambda: None
    ) -> None:
        """Runs the compiler in `folder` with each list of arguments, side by side."""
        pool = ThreadPoolExecutor(processors())
        try:
            for _ in pool.map(lambda words: self._run([*_EVERYWHERE, *words], folder), jobs):
                done()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def link(self, inputs: Words, output: Path) -> None:
        words = ["-pthread", *inputs, "-o", output.name]
        if sys.platform == "darwin":
            words.append("-Wl,-undefined,dynamic_lookup")
        elif self.verilator.prefix and "-shared" in inputs:
            # Python may already have loaded the system's libstdc++, which can be an older one.
            words += ["-static-libstdc++", "-static-libgcc", "-Wl,--exclude-libs,ALL"]
        if prefix := self.verilator.prefix:
            words += [f"-L{prefix / 'lib'}", "-Xlinker", "-rpath", "-Xlinker", prefix / "lib"]
        self._run(words, output.parent)

    def _run(self, words: Words, folder: Path) -> None:
        run_tool([*self.command, *words], cwd=folder, environment=self.verilator.environment)


@cache
def find_compiler() -> Compiler:
    verilator = require_tool("verilator")
    if verilator.prefix:
        root = verilator.prefix / "share" / "verilator"
    else:
        root = Path(verilator.run("--getenv", "VERILATOR_ROOT").strip())
    named = re.search(r"^CXX\s*=\s*(.+)", (root / "include" / "verilated.mk").read_text(), re.M)
    program, *options = shlex.split(named[1]) if named else ["c++"]
    return Compiler(verilator, root, (str(verilator.companion(program) or "c++"), *options))


def join_sources(file: Path, sources: Iterable[Path]) -> str:
    """Writes a file that includes all of `sources`, so that their headers are read once."""
    file.write_text("".join(f'#include "{source}"\n' for source in sources), encoding="utf-8")
    return file.name
