"""Running a program on a board, real or simulated."""

import os
import select
import time
from collections.abc import Callable
from contextlib import closing, suppress

from coosca.simulate.console import Console
from coosca.simulate.result import Result
from coosca.synthesize.board_simulation import OutOfCycles, PinFault, SimulatedBoard
from coosca.synthesize.exit_message import ExitListener
from coosca.synthesize.serial_loader import Image, SerialLoader
from coosca.synthesize.serial_port import SerialPort, converse
from coosca.system import SoC
from coosca.system.devices.uart import BAUD
from coosca.tools import say

_QUICK_CYCLES_PER_BIT = 20


def load_program(
    soc: SoC,
    image: Image,
    console: Console | None,
    *,
    port: str | None = None,
    baud: int = BAUD,
) -> int | None:
    """Send `image` to a board that holds `soc`. With a console, stay for the exit code."""
    with closing(SerialPort(port)) as line:
        line.restart_board()
        loader = SerialLoader(line, soc.platform)
        printed = loader.load(image, baud)
        if loader.repeats:
            say(f"{loader.repeats} damaged blocks were sent again.")
        if console is None:
            return None
        with console.attached(raw=image.is_kernel):
            return converse(line, console, printed)


def simulate_program(
    board: SimulatedBoard, image: Image | None, console: Console, *, preload: bool = False
) -> Result:
    """Send `image` over the simulated wire, and run to the end. None runs what the ROM holds."""

    def run() -> int | None:
        printed = b""
        loader = SerialLoader(board, board.soc.platform)
        if image:
            board.read(0.0005)  # until the board has come out of reset
        if image and preload:
            for segment in image.segments:
                board.preload(segment.address, segment.data.ljust(segment.size, b"\0"))
            printed = loader.start(image)
        elif image:
            printed = loader.load(image, max(BAUD, board.soc.clock_hz // _QUICK_CYCLES_PER_BIT))
        with console.attached(raw=bool(image and image.is_kernel)):
            return converse(board, console, printed)

    return _result(board, console, run)


def serve_terminal(board: SimulatedBoard, announce: Callable[[str], object]) -> Result:
    """Offer the board's UART as a pseudo-terminal, until a program exits.

    `announce` is given its path. The wire runs at the baud rate that its user sets.
    """
    import termios
    import tty

    ours, theirs = os.openpty()
    rates = {getattr(termios, name): int(name[1:]) for name in dir(termios) if _is_rate(name)}
    tty.setraw(theirs)
    settings = termios.tcgetattr(theirs)
    settings[4] = settings[5] = termios.B115200
    termios.tcsetattr(theirs, termios.TCSANOW, settings)
    os.set_blocking(ours, False)

    def run() -> int | None:
        listener = ExitListener()
        announce(os.ttyname(theirs))
        while listener.code is None:
            with suppress(BlockingIOError):
                data = os.read(ours, 4096)
                board.set_baud(rates.get(termios.tcgetattr(theirs)[5]) or BAUD)
                board.write(data)
            listener.filter(output := board.read(0.0005))
            with suppress(BlockingIOError):  # As on a wire, what nobody reads is lost.
                os.write(ours, output)
        for _ in range(40):  # Closing the terminal would discard what is still unread.
            time.sleep(0.05)
            if not select.select([theirs], [], [], 0)[0]:
                break
        return listener.code

    try:
        return _result(board, Console(), run)
    finally:
        os.close(ours)
        os.close(theirs)


def _is_rate(name: str) -> bool:
    return name[0] == "B" and name[1:].isdigit()


def _result(board: SimulatedBoard, console: Console, run: Callable[[], int | None]) -> Result:
    started, code, message = time.perf_counter(), None, ""
    broke_a_rule = False
    try:
        code = run()
    except OutOfCycles:
        message = f"The program had not exited after {board.max_cycles:,} cycles."
    except PinFault as fault:
        broke_a_rule, message = True, str(fault)
    return Result(
        outcome="mismatch" if broke_a_rule else "timeout" if code is None else "exit",
        exit_code=code,
        cycles=board.state.cycles,
        instructions=board.state.instructions,
        seconds=time.perf_counter() - started,
        output=bytes(console.captured),
        message=message,
        line_is_open=console.line_is_open,
    )
