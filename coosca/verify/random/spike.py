"""Compares a run's retirements with Spike's commit log of the same program."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Timer

import numpy as np

from coosca.isa import CSR, Hart, disassemble
from coosca.software import Program
from coosca.system.platform import Platform
from coosca.tools import ToolError
from coosca.verify.outside import require_spike, spike_options

# core   0: 3 0x0000000080000000 (0x00a2a023) x5  0x0000000000000001 mem 0x80001000 0x00000001
_COMMIT = re.compile(r"core +0: (\d) 0x(\w+) \(0x(\w+)\)(.*)")
_EFFECT = re.compile(r"([xf]\d+|c\d+|mem)\w* +0x(\w+)(?: 0x(\w+))?")
_COMPARED = ["mode", "pc", "instruction", "rd", "rd_value", "load", "store", "virtual_address"]
_COMPARED += ["store_value", "csr_changed", "csr", "csr_value"]
_FLOATS = ["writes_frd", "frd", "frd_value", "fflags"]
_SC_MASK, _SC = 0xF800007F, 0x1800002F
_MOST_SECONDS = 300
_OPEN_CSRS = {f"c{csr:d}" for csr in (CSR.MIP, CSR.MENVCFG)}
"""Spike has a timer of its own in the first, and extensions in the second."""


@dataclass(frozen=True)
class Comparison:
    agreed: int
    """How many of the records, from the first, Spike confirms."""
    difference: str = ""


def compare_with_spike(program: Program, platform: Platform, records: np.ndarray) -> Comparison:
    spike = require_spike()
    with TemporaryDirectory(prefix="coosca-") as folder:
        elf = Path(folder, "program.elf")
        elf.write_bytes(program.content)
        with subprocess.Popen(
            [spike.path, *spike_options(platform), "--log-commits", "--log=/dev/stdout", elf],
            env={**os.environ, **spike.environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            assert process.stdout
            # A loop of traps logs nothing, so reading alone would wait for ever.
            watchdog = Timer(_MOST_SECONDS, process.kill)
            watchdog.start()
            try:
                return compare_log(process.stdout, records, platform.hart, program.entry)
            finally:
                watchdog.cancel()
                process.kill()


def compare_log(log: Iterable[str], records: np.ndarray, hart: Hart, entry: int) -> Comparison:
    """Spike logs no traps, but the handlers read each trap's CSRs into registers, which it logs."""
    start = int(np.argmax(records["pc"] == entry))
    indices = np.flatnonzero(~records["trap"][start:]) + start
    ours = zip(indices.tolist(), records[_COMPARED][indices].tolist(), strict=True)
    commits, floats = _commits(log, entry), _float_effects(records[indices])
    for index, (mode, pc, word, rd, value, load, store, address, data, *csr_write) in ours:
        commit = next(commits, None)
        if commit is None:
            return Comparison(index, f"Spike stopped before pc {pc:#x}.")
        theirs = {"mode": int(commit[1]), "pc": int(commit[2], 16), "word": int(commit[3], 16)}
        mine = {"mode": mode, "pc": pc, "word": word, **next(floats)}
        if rd:
            mine[f"x{rd}"] = value
        if load or store:
            mine["address"] = address
        if store:
            mine["stored"] = data
        for name, first, second in _EFFECT.findall(commit[4]):
            if name == "mem":
                theirs["address"] = int(first, 16)
                if second:
                    theirs["stored"] = int(second, 16)
            elif name[0] in "xf":
                theirs[name] = int(first, 16)
            elif name == f"c{CSR.FFLAGS:d}" and not csr_write[0]:
                theirs["fflags"] = int(first, 16)
            elif csr_write[0] and name == f"c{csr_write[1]}" and name not in _OPEN_CSRS:
                mine[name], theirs[name] = csr_write[2], int(first, 16)
        if mine == theirs:
            continue
        if word & _SC_MASK == _SC and store and "stored" not in theirs and theirs["pc"] == pc:
            # Spike drops its reservation now and then, as it may. The two runs part here.
            return Comparison(index)
        return Comparison(index, _describe(mine, theirs, hart))
    return Comparison(len(records))


def _float_effects(records: np.ndarray) -> Iterator[dict[str, int]]:
    """An instruction that raises any flag makes Spike log all that have gathered."""
    gathered = 0
    columns = records[[*_FLOATS, "csr_changed", "csr", "csr_value"]].tolist()
    for writes, register, value, flags, csr_changed, csr, csr_value in columns:
        is_written = csr_changed and csr in (CSR.FFLAGS, CSR.FCSR)
        gathered = csr_value & 31 if is_written else gathered | flags
        effects = {f"f{register}": value} if writes else {}
        yield effects | {"fflags": gathered} if flags else effects


def _commits(log: Iterable[str], entry: int) -> Iterator[re.Match[str]]:
    """Those after Spike's own boot ROM."""
    started, other_lines = False, []
    for line in log:
        if commit := _COMMIT.match(line):
            started = started or int(commit[2], 16) == entry
            if started:
                yield commit
        else:
            other_lines.append(line)
    if not started:
        raise ToolError(f"Spike did not run the program: {''.join(other_lines).strip()}")


def _describe(mine: dict[str, int], theirs: dict[str, int], hart: Hart) -> str:
    def shown(effects: dict[str, int]) -> str:
        return ", ".join(f"{name} {value:#x}" for name, value in effects.items())

    instruction = disassemble(mine["word"], hart, mine["pc"])
    return (
        f"Spike disagrees at pc {mine['pc']:#x}: {instruction}\n"
        f"coosca: {shown(mine)}\nSpike:  {shown(theirs)}"
    )
