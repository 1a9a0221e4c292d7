"""Runs a student's cocotb bench against a device that is not in the sandbox.

The simulator in the sandbox holds only a row of pins. At each clock edge it sends the inputs down
a pipe, and the grader's model of the device answers with the outputs. So the bench has the same
files and the same program whichever device it faces, and can tell them apart only at the pins.
"""

import os
import re
import select
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any

from coosca.sandbox import ANSWER
from coosca.teach.checks import Wrong
from coosca.teach.work import Work

MOST_CYCLES = 50_000
_LONGEST_PRINTOUT = 1 << 16
_VERILATORS_OWN = re.compile(r"^- .*Verilog \$finish\n", re.MULTILINE)
BUS_INPUTS = {"rst": 1, "bus_valid": 1, "bus_address": 32, "bus_size": 2, "bus_write": 1}
BUS_INPUTS |= {"bus_mask": 8, "bus_write_data": 64}
BUS_OUTPUTS = {"bus_ready": 1, "bus_done": 1, "bus_read_data": 64, "bus_error": 1, "interrupt": 1}

Model = Callable[[Mapping[str, int]], Mapping[str, int]]
"""Given the inputs at a clock edge, it gives the outputs as they are after it."""


def run_bench(
    work: Work, file: str, model: Model, *, base: int, registers: Mapping[str, int]
) -> str:
    """Gives "" if the tests in `file` pass, or else how they failed. They use `DeviceDriver`,
    for which `registers` has the offset of each 32-bit register."""
    from coosca.simulate.compiler import find_compiler
    from coosca.testing.launch import build_simulator

    if file not in work.files:
        raise Wrong(f"There is no file {file}.")
    ports = ["clk", *BUS_INPUTS, *BUS_OUTPUTS]
    simulator = build_simulator(_pins_only(), "device", ports, wave=False)
    facts = {"kind": "device", "inputs": dict.fromkeys(BUS_INPUTS, 0), "clock_hz": 50_000_000}
    facts |= {"base": base, "uses_dma": False, "clocks": {}}
    facts["registers"] = {name: (offset, 4) for name, offset in registers.items()}
    prefix = find_compiler().verilator.prefix
    answer = work.call(
        partial(_run_tests, file, facts),
        doing="Running your bench",
        files={**work.files, "simulator": simulator.read_bytes()},
        tools=[prefix / "lib"] if prefix else [],
        beside=partial(_serving, model),
    )
    failure, printed = (
        answer if isinstance(answer, list) and len(answer) == 2 else ("It failed.", "")
    )
    # One run's lines are enough, and those with a faulty device would give its fault away.
    work.once(("printed", file), lambda: work.printout.add(str(printed)))
    return str(failure)


def _pins_only() -> str:
    ports = [f"input [{width - 1}:0] {name}" for name, width in BUS_INPUTS.items()]
    ports += [f"output reg [{width - 1}:0] {name}" for name, width in BUS_OUTPUTS.items()]
    inputs, outputs = ", ".join(BUS_INPUTS), ", ".join(BUS_OUTPUTS)
    return f"""module device(input clk, {", ".join(ports)});
  integer requests, answers;
  reg [{sum(BUS_OUTPUTS.values()) - 1}:0] answer;
  initial begin
    requests = $fopen("requests", "w");
    answers = $fopen("answers", "r");
  end
  always @(posedge clk) begin
    $fwrite(requests, "{" ".join(["%h"] * len(BUS_INPUTS))}\\n", {inputs});
    $fflush(requests);
    if ($fscanf(answers, "%h", answer) != 1) $finish;
    {{{outputs}}} <= answer;
  end
endmodule
"""


@contextmanager
def _serving(model: Model, folder: Path) -> Iterator[None]:
    pipes = []
    for name in ("requests", "answers"):
        os.mkfifo(folder / name)
        (folder / name).chmod(0o666)
        pipes.append(os.open(folder / name, os.O_RDWR | os.O_NONBLOCK))
    stop, errors = threading.Event(), list[Exception]()

    def serve() -> None:
        try:
            _answer(model, pipes[0], pipes[1], stop)
        except Exception as error:
            errors.append(error)
        finally:
            os.close(pipes[1])  # The simulator then ends.

    server = threading.Thread(target=serve)
    server.start()
    try:
        yield
    finally:
        stop.set()
        server.join()
        os.close(pipes[0])
    if errors:
        raise errors[0]


def _answer(model: Model, requests: int, answers: int, stop: threading.Event) -> None:
    cycles = 0
    while not stop.is_set():
        if not select.select([requests], [], [], 0.05)[0]:
            continue
        if (cycles := cycles + 1) > MOST_CYCLES:
            raise Wrong(f"Your bench runs for over {MOST_CYCLES:,} cycles, the limit.")
        try:
            words = zip(BUS_INPUTS.items(), os.read(requests, 256).split(), strict=True)
            inputs = {name: int(word, 16) % (1 << width) for (name, width), word in words}
        except (ValueError, BlockingIOError):
            raise Wrong("Your bench must reach the device through its pins alone.") from None
        outputs, packed = model(inputs), 0
        for name, width in BUS_OUTPUTS.items():
            packed = packed << width | outputs.get(name, 0)
        try:
            os.write(answers, b"%x\n" % packed)
        except BlockingIOError:
            raise Wrong("Your bench must reach the device through its pins alone.") from None


def _run_tests(file: str, facts: dict[str, Any]) -> tuple[str, str]:
    """How they failed, and what they printed."""
    from coosca.testing.launch import Orders, run_tests

    orders, scratch = Orders([(Path(file).resolve(), None)], facts), Path(ANSWER).resolve().parent
    os.environ.update(COCOTB_LOG_LEVEL="CRITICAL", GPI_LOG_LEVEL="CRITICAL")
    failure, printed = "", StringIO()
    try:
        with redirect_stdout(printed):
            run_tests(Path("simulator").resolve(), "device", orders, scratch, seed=1, wave=None)
    except AssertionError as error:
        failure = str(error) or "It failed."
    here = f"{Path.cwd()}/"
    text = _VERILATORS_OWN.sub("", printed.getvalue()[:_LONGEST_PRINTOUT])
    return failure.replace(here, ""), text.replace(here, "")
