"""Runs one command on a student's files, under bubblewrap and within limits.

The command sees its own files in the working folder, read-only, and may write in ../scratch.
All that comes back is the file ../scratch/answer, and what it printed.
"""

import errno
import json
import os
import signal
import site
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from coosca.errors import CooscaError
from coosca.sandbox import launcher
from coosca.sandbox.bytecode import bytecode_folder, bytecode_of
from coosca.sandbox.errors import JobFailed, MachineFault
from coosca.sandbox.watching import MIB, Limits, watch
from coosca.tools import require_tool, shipped

_SHOWN_BYTES = 3000
_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT)
_SOFTWARE_FOLDERS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "pyvenv.cfg")
_SPARE_USERS = range(61184, 65520)  # What systemd sets aside for short-lived users.
_PACKAGE = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Sandbox:
    bubblewrap: Path | None
    """None keeps only the limits on time, memory and output."""
    limits: Limits = Limits()  # noqa: RUF009
    private: Sequence[Path] = ()
    """Folders to hide even if they lie among the system's software."""
    replaced: Mapping[Path, bytes] = field(default_factory=dict)
    """Python modules that have another content inside."""

    def run(
        self,
        command: Sequence[str | Path],
        files: Mapping[str, bytes],
        *,
        doing: str,
        tools: Sequence[Path] = (),
        environment: Mapping[str, str] | None = None,
        beside: Callable[[Path], AbstractContextManager] = nullcontext,
        on_print: Callable[[str], object] = lambda text: None,
    ) -> bytes:
        """Gives the answer, or raises JobFailed or MachineFault. `tools` are more folders to show,
        read-only. `beside` is given the job's folder, and is active while the command runs.
        `on_print` is given what a command that succeeds has printed."""
        with TemporaryDirectory(prefix="coosca-") as name:
            root = Path(name).resolve()
            job, scratch = root / "job", root / "scratch"
            for folder in (job, scratch):
                folder.mkdir()
                folder.chmod(0o755)
            for file, content in files.items():
                _write_for_all(job / file, content)
            if self.bubblewrap:
                bytecode = bytecode_folder()
                wrapper = [self.bubblewrap, *self._isolation(root, tools, bytecode), "--"]
                variables = {"PATH": os.defpath, "HOME": "/scratch", "TMPDIR": "/scratch"}
                variables["PYTHONPYCACHEPREFIX"] = str(bytecode)
            else:
                wrapper, variables = [], {**os.environ, "TMPDIR": str(scratch)}
            variables |= {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "PYTHONDONTWRITEBYTECODE": "1"}
            words = [*wrapper, *self._launcher(), *command]
            with beside(job):
                output, printed = watch(
                    words, job, {**variables, **(environment or {})}, self.limits, doing
                )
        status, answer = launcher.unpack(output)
        text = printed.decode(errors="replace").replace(f"{job}/", "").replace("/job/", "")
        if status != 0:
            raise self._failure(status, text.strip(), doing)
        on_print(text)
        return answer

    def call(
        self,
        job: Callable[[], Any],
        *,
        doing: str,
        files: Mapping[str, bytes] | None = None,
        **more: Any,
    ) -> Any:
        """What `job` returns in a fresh sandbox, by way of JSON. It takes along only the
        functions and values that it refers to. `more` is for `run`."""
        import cloudpickle  # slow to import, and each job imports this module

        command = [sys.executable, "-P", "-m", "coosca.sandbox.worker"]
        files = {**(files or {}), launcher.JOB_FILE: cloudpickle.dumps(job)}
        answer = self.run(command, files, doing=doing, **more)
        try:
            return json.loads(answer)
        except (ValueError, RecursionError):
            raise JobFailed(f"{doing} ended early, with no result. Do not call exit().") from None

    def with_room_to_compile(self) -> "Sandbox":
        """What coosca's own tools need for a whole core must not count against the job."""
        seconds, memory = self.limits.seconds + 120, max(self.limits.memory_mib, 3072)
        return replace(self, limits=replace(self.limits, seconds=seconds, memory_mib=memory))

    def _launcher(self) -> list[str]:
        limits, user = self.limits, 0
        if self.bubblewrap and os.geteuid() == 0:
            # The kernel counts processes by user, so graders side by side take different ones.
            user = _SPARE_USERS[os.getpid() % len(_SPARE_USERS)]
        processes = limits.processes if self.bubblewrap else 0
        numbers = user, limits.seconds, limits.memory_mib * MIB, processes
        return [sys.executable, "-I", "-S", launcher.__file__, *map(str, numbers)]

    def _isolation(self, root: Path, tools: Sequence[Path], bytecode: Path) -> list[str | Path]:
        words: list[str | Path] = ["--die-with-parent", "--new-session"]
        if os.geteuid() == 0:
            # In a user namespace root would still be root to the kernel, and exempt from limits.
            words += [f"--unshare-{kind}" for kind in ("ipc", "pid", "net", "uts", "cgroup-try")]
            words += ["--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
        else:
            words += ["--unshare-all"]
        size = str(self.limits.memory_mib * MIB // 2)
        words += ["--perms", "1777", "--size", size, "--tmpfs", "/scratch"]
        visible = sorted(path for path in {*_software(), *tools, bytecode} if path.exists())
        for path in visible:
            words += ["--perms", "755", "--dir", path.parent, "--ro-bind", path, path]
        masked = {*self.private, shipped("labs")}
        # A compiled module would give away what its source no longer has.
        masked |= {module.parent / "__pycache__" for module in self.replaced}
        for path in sorted(masked, reverse=True):
            if path.is_dir() and any(path.is_relative_to(folder) for folder in visible):
                words += ["--tmpfs", path, "--remount-ro", path]
        for number, (module, content) in enumerate(self.replaced.items()):
            words += ["--ro-bind", _write_for_all(root / f"module{number}", content), module]
            if (compiled := bytecode_of(module, bytecode)).exists():
                words += ["--ro-bind", _write_for_all(root / "empty", b""), compiled]
        words += ["--ro-bind", root / "job", "/job", "--chdir", "/job", "--proc", "/proc"]
        return [*words, "--dev", "/dev", "--remount-ro", "/dev", "--remount-ro", "/"]

    def _failure(self, status: int | None, printed: str, doing: str) -> CooscaError:
        if len(printed) > _SHOWN_BYTES:
            printed = f"{printed[: _SHOWN_BYTES // 2]}\n...\n{printed[-_SHOWN_BYTES // 2 :]}"
        if status is None:
            return MachineFault(f"{doing} did not start, or was ended from outside. {printed}")
        if status - 128 in _FROM_OUTSIDE:
            return MachineFault(f"{doing} was killed. The machine may be short of memory.")
        # A sandbox has a disk of its own, which only its job can fill.
        disk_is_full = not self.bubblewrap and os.strerror(errno.ENOSPC) in printed
        if status == launcher.MACHINE_FAULT or disk_is_full:
            return MachineFault(f"{doing} could not be done: {printed}")
        if status == 128 + signal.SIGXCPU:
            return self.limits.out_of_time(doing)
        if printed.endswith("MemoryError"):
            return self.limits.out_of_memory(doing)
        return JobFailed(f"{doing} failed:\n{printed or f'It ended with status {status}.'}")


def working_bubblewrap() -> Path:
    """Raises unless a sandbox really starts on this machine."""
    try:
        if sys.platform != "linux":
            raise CooscaError("bubblewrap needs Linux.")
        path = require_tool("bubblewrap").path
        trial = [sys.executable, "-c", "import amaranth, coosca.sandbox.worker"]
        Sandbox(path).run(trial, {}, doing="Starting bubblewrap")
    except CooscaError as error:
        raise CooscaError(
            f"There is no working sandbox for students' code. {error}\n"
            "docs/grading.md tells how to allow one, in a container too. To run their code with "
            "all your rights instead, add --no-sandbox."
        ) from error
    return path


def software_in(prefix: str | Path) -> list[Path]:
    """Programs and libraries, but not the folders round them, where a teacher's files may be."""
    return [Path(os.path.normpath(prefix), name) for name in _SOFTWARE_FOLDERS]


def _software() -> list[Path]:
    prefixes = {"/", "/usr", sys.prefix, sys.base_prefix}
    prefixes.add(str(Path(sys.executable).resolve().parent.parent))
    if Path(sys.executable).is_symlink():
        prefixes.add(
            str(Path(sys.executable).parent.joinpath(os.readlink(sys.executable), "../.."))
        )
    folders = [folder for prefix in prefixes for folder in software_in(prefix)]
    folders += map(Path, site.getsitepackages())
    folders += [Path("/etc/ld.so.cache"), Path("/etc/alternatives"), _PACKAGE]
    return [*folders, *(shipped(name) for name in ("soc", "sw", "sim", "fpga"))]


def _write_for_all(path: Path, content: bytes) -> Path:
    """Whatever the umask, as the sandbox may run as another user."""
    for folder in reversed([parent for parent in path.parents if not parent.exists()]):
        folder.mkdir()
        folder.chmod(0o755)
    path.write_bytes(content)
    path.chmod(0o755)
    return path
