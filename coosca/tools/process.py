"""Running an outside program to its end."""

import os
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from coosca.errors import CooscaError

Command = Sequence[str | Path]
_LINES_SHOWN = 40


class ToolError(CooscaError):
    """An outside program failed. `output` holds all that it printed."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


def run_tool(
    command: Command,
    *,
    cwd: Path | None = None,
    environment: Mapping[str, str] | None = None,
    on_line: Callable[[str], object] | None = None,
) -> str:
    """Gives what the command printed on both streams. `environment` adds to ours."""
    name = Path(command[0]).name
    try:
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env={**os.environ, **(environment or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise ToolError(f"Cannot start {name}: {error.strerror}. Try `coosca doctor`.") from error
    lines = []
    with process:
        assert process.stdout
        try:
            for line in process.stdout:
                lines.append(line)
                if on_line:
                    on_line(line)
        except BaseException:
            with suppress(ProcessLookupError):
                process.send_signal(signal.SIGTERM)  # make passes this on to its compilers.
            raise
    output = "".join(lines)
    if process.returncode:
        ending = "".join(lines[-_LINES_SHOWN:]).rstrip()
        raise ToolError(f"{name} failed with status {process.returncode}:\n{ending}", output)
    return output
