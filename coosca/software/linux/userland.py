"""Static programs for Linux: BusyBox and users' own C."""

import platform
import shlex
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from coosca.errors import CooscaError
from coosca.isa.hart import Hart
from coosca.software.linux.kbuild import check_config, make, read_config
from coosca.software.objects import compile_cached
from coosca.software.toolchain import Flags, Toolchain, stamp, zig_path
from coosca.tools import ToolError, cached, decode, run_tool, say, scratch_folder, shipped, working

_HEADER_FOLDERS = ("riscv64-linux-musl", "generic-musl", "riscv-linux-any", "any-linux-any")


class LinuxToolchain(Toolchain):
    """Compiles against musl, the C library that Zig carries."""

    def system_headers(self) -> list[Path]:
        return [zig_path().parent / "lib" / "libc" / "include" / name for name in _HEADER_FOLDERS]

    @property
    def triple(self) -> str:
        return "riscv64-linux-musl"


def without_floats(hart: Hart) -> Hart:
    """The small kernel does not let programs use the floating-point registers."""
    return replace(hart, extensions=hart.extensions - {"f", "d"})


def _target(hart: Hart) -> list[str]:
    features = "".join(f"+{letter}" for letter in "mafdc" if letter in hart.extensions)
    return ["-target", "riscv64-linux-musl", f"-mcpu=generic_rv64{features}", f"-mabi={hart.abi}"]


def _zig_environment() -> dict[str, str]:
    folder = str(scratch_folder("zig"))
    return {"ZIG_GLOBAL_CACHE_DIR": folder, "ZIG_LOCAL_CACHE_DIR": folder}


def compile_for_linux(source: Path, hart: Hart, flags: Flags = ()) -> bytes:
    """A static executable."""
    built = compile_cached(LinuxToolchain(hart), source, ["-O2", *flags])
    if built.warnings:
        say(built.warnings.rstrip())

    def link(folder: Path) -> None:
        # With the flags of BusyBox, and away from Zig's own folder, or it builds musl again.
        command: Flags = [zig_path(), "cc", *_target(hart), "-Os", "-static", "-s", built.path]
        try:
            with working(f"Building {source.name} for Linux"):
                run_tool([*command, "-o", "program"], cwd=folder, environment=_zig_environment())
        except ToolError as error:
            raise CooscaError(f"{source} does not link:\n{error.output.strip()}") from None

    return (cached("linux-program", (built.path, stamp(zig_path())), link) / "program").read_bytes()


def build_busybox() -> Path:
    """A folder with `busybox`, and `applets`, the list of the names that it answers to."""
    wanted = read_config(decode(shipped("sw", "linux", "busybox.config").read_bytes()))
    hart = Hart(64, frozenset(["i", "m", "a", "c", "zicsr", "zifencei"]))

    def build(output: Path) -> None:
        with TemporaryDirectory(prefix="coosca-") as name:
            folder = Path(name)
            with working("Fetching the BusyBox source from Debian"):
                source = _fetch_busybox(folder)
                _configure_busybox(source, wanted)
            tools = _write_tools(folder, LinuxToolchain(hart))
            make(
                source,
                [*tools, "SKIP_STRIP=y", "busybox", "busybox.links"],
                description="Building BusyBox (once)",
                files=260,
                environment={**_zig_environment(), "KCONFIG_NOTIMESTAMP": "1"},
            )
            shutil.copy(source / "busybox", output)
            names = (Path(link).name for link in (source / "busybox.links").read_text().split())
            (output / "applets").write_text("\n".join(names))

    return cached("busybox", (wanted, stamp(zig_path())), build)


def _fetch_busybox(folder: Path) -> Path:
    """With package lists of its own, apt needs neither root nor a change to the system."""
    release = platform.freedesktop_os_release().get("VERSION_CODENAME")
    line = "deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)"
    known = run_tool(["apt-get", "indextargets", "--no-release-info", "--format", line])
    sources = sorted({line for line in known.splitlines() if line.endswith(f" {release} main")})
    (folder / "sources.list").write_text("\n".join([*sources, ""]))
    for name in ("lists/partial", "parts", "cache", "busybox"):
        (folder / name).mkdir(parents=True)
    places = {
        "Etc::SourceList": "sources.list",
        "Etc::SourceParts": "parts",
        "State::Lists": "lists",
        "Cache": "cache",
    }
    apt = ["apt-get", *(f"-oDir::{key}={folder / name}" for key, name in places.items())]
    try:
        run_tool([*apt, "update"])
        run_tool([*apt, "source", "--download-only", "busybox"], cwd=folder)
    except ToolError as error:
        raise CooscaError(
            f"Cannot fetch the BusyBox source. Check the network, or give --initramfs. {error}"
        ) from None
    archive = next(folder.glob("busybox_*.orig.tar.*[2z]"))
    run_tool(["tar", "xf", archive, "--strip-components=1"], cwd=folder / "busybox")
    return folder / "busybox"


def _configure_busybox(source: Path, wanted: dict[str, str]) -> None:
    run_tool(["make", "allnoconfig"], cwd=source)
    config = source / ".config"
    chosen = "".join(f"{name}={value}\n" for name, value in wanted.items())
    # oldconfig asks about the options that these open up; an empty answer takes the default.
    kept = (line for line in config.read_text().splitlines() if not _names(line) & wanted.keys())
    config.write_text(chosen + "\n".join(kept) + "\n")
    run_tool(["sh", "-c", "yes '' | KCONFIG_NOTIMESTAMP=1 make oldconfig"], cwd=source)
    check_config(source, wanted)


def _names(line: str) -> set[str]:
    return set(line.replace("=", " ").split())


def _write_tools(folder: Path, toolchain: Toolchain) -> list[str]:
    """Scripts that make can call, whatever the characters in Zig's path."""
    zig = shlex.quote(str(zig_path()))
    scripts = {
        # `zig cc` is needed only to link musl in. It is slower, and refuses some of GNU ld's flags.
        "CC": f"""case " $* " in *" -c "*|*" -E "*|*" -S "*|*" -dump"*)
    exec {shlex.join(toolchain.command)} "$@" -w ;;
esac
for flag; do
    shift
    case $flag in
        -Wl,--warn-common|-Wl,-Map,*|-Wl,--verbose|-Wl,--sort-*|-[fWD][!l]*) ;;
        *) set -- "$@" "$flag" ;;
    esac
done
exec {zig} cc {shlex.join(_target(toolchain.hart))} -s "$@"
""",
        "LD": f'exec {zig} ld.lld "$@"\n',
        "AR": f'exec {zig} ar "$@"\n',
    }
    for name, text in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{text}")
        (folder / name).chmod(0o755)
    return [f"{name}={folder / name}" for name in scripts]
