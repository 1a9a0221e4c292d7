"""Running a program on a design, from start to end."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal

from coosca.errors import CooscaError, suggest
from coosca.isa import CSR_NAMES
from coosca.simulate.console import Console
from coosca.simulate.disk import Image, check_disk, open_disk
from coosca.simulate.machine import Machine
from coosca.simulate.model import Model, build_model
from coosca.simulate.native import NEVER
from coosca.simulate.result import Result
from coosca.simulate.session import Session, WaveError
from coosca.simulate.skipping.goal import Skip, find_goal
from coosca.simulate.tuning.tuner import Tuner, Tuning
from coosca.simulate.verilate import WaveFormat
from coosca.software import Program, build_program
from coosca.system import SoC
from coosca.tools import kinds, replacing

Simulator = Literal["verilator", "reference"]
File = str | os.PathLike
_NONE: Mapping[int, Any] = MappingProxyType({})


def run(
    soc: SoC,
    program: Program | File | None,
    *,
    arguments: Sequence[str] = (),
    files: File | None = None,
    disk: Image | None = None,
    write_disk: bool = False,
    simulator: Simulator = "verilator",
    check: bool = True,
    max_cycles: int | None = None,
    skip: Skip | None = None,
    input: bytes | None = b"",
    input_after: bytes = b"",
    hide_marker: bool = False,
    echo: bool = False,
    raw_terminal: bool = False,
    images: Mapping[int, bytes] = _NONE,
    start: int | None = None,
    registers: Mapping[int, int] = _NONE,
    signature: bool | tuple[int, int] = False,
    wave: File | None = None,
    wave_window: tuple[int, int | None] | None = None,
    trace: File | None = None,
    profile: bool = False,
    gdb: int | None = None,
    jtag: int | None = None,
    bus_delay_seed: int | None = None,
    on_retirements: Callable[[bytes], object] | None = None,
    model: Model | None = None,
    tuning: Tuning = "background",
) -> Result:
    """Runs `program` on `soc` until it ends, and gives the result.

    `program` is a `Program`, a file or an example's name. By default it runs on the hardware, and
    each instruction is checked against the reference. docs/running.md describes each argument.
    """
    if gdb is not None and simulator == "verilator":
        soc.core.of_bricks("--gdb without --sim reference")
    wave_format = _check_options(simulator, wave, wave_window)
    if skip is not None and simulator == "reference":
        raise CooscaError("--skip goes from the reference to the hardware. Use --sim verilator.")
    check_disk(soc, disk, write=write_disk)
    if jtag is not None:
        from coosca.simulate.jtag import check_jtag, serve_jtag

        check_jtag(soc, simulator=simulator, gdb=gdb)
    program = as_program(program, soc) if program is not None else None
    goal = None if skip is None else find_goal(skip, program)
    bounds = _signature_bounds(signature, program)
    model = (model or build_model(soc, wave_format)) if simulator == "verilator" else None

    with ExitStack() as stack:
        # Entered before the machine, so that these files are closed before they are renamed.
        wave_draft = stack.enter_context(replacing(Path(wave), kinds.WAVE)) if wave else None
        trace_draft = stack.enter_context(replacing(Path(trace), kinds.TRACE)) if trace else None
        image = stack.enter_context(open_disk(disk, write=write_disk)) if disk else None
        machine = stack.enter_context(closing(Machine(soc, model, check=check, skips=bool(goal))))
        if image:
            machine.call.insert_disk(image.handle)

        def attach_instruments() -> None:
            if wave_draft:
                first, last = wave_window or (0, None)
                if not machine.call.open_wave(os.fsencode(wave_draft), first, last or NEVER):
                    raise CooscaError(f"Cannot write the wave {wave}.")
            if trace_draft:
                _open_trace(machine, trace_draft)
            if model and bus_delay_seed is not None:
                machine.call.delay_bus(bus_delay_seed)

        if not goal:
            attach_instruments()
        console = Console(input, echo=echo, marker=input_after, hide_marker=hide_marker)
        session = Session(
            machine,
            program,
            console,
            max_cycles=max_cycles,
            profile=profile,
            on_retirements=on_retirements,
            arguments=arguments,
            files=None if files is None else Path(files),
        )
        stack.enter_context(closing(session.host))
        tuner = stack.enter_context(closing(Tuner(machine, model, program, tuning)))
        session.on_slice = tuner.spent
        session.load(images, start, registers, raw_terminal=raw_terminal)
        with console.attached(raw_terminal):
            if goal:
                session.skip(goal)
                attach_instruments()
            if gdb is not None:
                from coosca.simulate.gdb import serve_gdb

                serve_gdb(session, gdb)
            if jtag is not None:
                serve_jtag(session, jtag)
            while not session.ending:
                session.advance()

        result = session.result()
        if image:
            image.end_run(exited=result.outcome == "exit")
        if bounds and result.outcome == "exit":
            result = replace(result, signature=_read_signature(machine, *bounds))
        if wave:
            machine.call.close_wave()
            if error := machine.call.wave_error():
                raise WaveError(error)
        if not machine.call.close_trace():
            raise CooscaError(f"Could not write all of {trace}. Is the disk full?")
        tuner.finish()
        return result


def as_program(program: Program | File, soc: SoC) -> Program:
    if isinstance(program, Program):
        return program
    return build_program(os.fspath(program), soc.platform)


def _check_options(
    simulator: str, wave: File | None, window: tuple[int, int | None] | None
) -> WaveFormat | None:
    if simulator not in (known := ("verilator", "reference")):
        raise CooscaError(f"There is no simulator called {simulator}. {suggest(simulator, known)}")
    if wave is None:
        if window:
            raise CooscaError("--wave-window needs a wave to write. Add --wave FILE.fst.")
        return None
    if simulator == "reference":
        raise CooscaError("The reference has no signals to put in a wave. Use --sim verilator.")
    formats: dict[str, WaveFormat] = {".fst": "fst", ".vcd": "vcd"}
    if (suffix := Path(wave).suffix.lower()) not in formats:
        raise CooscaError(f"Cannot tell the format of the wave {wave}. End it in .fst or .vcd.")
    return formats[suffix]


def _open_trace(machine: Machine, path: Path) -> None:
    names = CSR_NAMES | {number: name for name, number in machine.hart.custom_csrs}
    for number, name in names.items():
        machine.call.name_csr(number, name.encode())
    if not machine.call.open_trace(os.fsencode(path), machine.hart.xlen):
        raise CooscaError(f"Cannot write the trace in {path.parent}.")


def _signature_bounds(
    signature: bool | tuple[int, int], program: Program | None
) -> tuple[int, int] | None:
    if signature is not True:
        return signature or None
    symbols = program.symbols if program else {}
    if not {"begin_signature", "end_signature"} <= symbols.keys():
        raise CooscaError("The program has no symbols begin_signature and end_signature.")
    return symbols["begin_signature"], symbols["end_signature"]


def _read_signature(machine: Machine, begin: int, end: int) -> bytes:
    data = machine.read_memory(begin, end - begin) if end >= begin else None
    if data is None:
        raise CooscaError(f"Cannot read the signature from {begin:#x} to {end:#x}.")
    return data
