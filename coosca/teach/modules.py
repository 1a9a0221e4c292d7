"""A student's module with plain ports, in whichever language they wrote it."""

from pathlib import Path
from typing import Any

from amaranth import Module, Shape, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Member

from coosca.errors import DesignError, suggest
from coosca.teach.elaborating import student
from coosca.teach.languages import VERILOG, twice_over
from coosca.teach.verilog.hardware import VerilogModule


def source_of(name: str, folder: Path) -> Path:
    """The file `name`.py, `name`.v or `name`.sv."""
    paths = (folder / f"{name}{suffix}" for suffix in (".py", *VERILOG))
    found = [path for path in paths if path.is_file()]
    if len(found) > 1:
        raise DesignError(twice_over([path.name for path in found]))
    if not found:
        raise DesignError(f"There is no file {name}.py or {name}.v.")
    return found[0]


def student_module(name: str, folder: Path = Path(), /, **ports: Member) -> Any:
    """For rigs: the student's hardware, as a component with these ports.

    With the name `bit_count`, it is the module `bit_count` of bit_count.v or bit_count.sv, or the
    component `BitCount` of bit_count.py. A Verilog module may have the inputs `clk` and `rst` too.
    """
    file = source_of(name, folder)
    ports = {key: each.flow(Shape.cast(each.shape).width) for key, each in ports.items()}
    if file.suffix in VERILOG:
        return VerilogModule(file, ports)
    return _AmaranthModule(student(name, name.title().replace("_", ""), folder), file.name, ports)


class _AmaranthModule(wiring.Component):
    """As in Verilog, the student may leave out an input, and add outputs."""

    def __init__(self, kind: Any, file: str, ports: dict[str, Member]) -> None:
        super().__init__(ports)
        if not (isinstance(kind, type) and issubclass(kind, wiring.Component)):
            raise DesignError(f"In {file}, keep the skeleton's class, a `wiring.Component`.")
        self._inner = kind()  # type: ignore[call-arg]
        own = self._inner.signature.members
        for name in own:
            if name not in ports and own[name].flow == In:
                raise DesignError(f"{file}: The lab gives no input {name}. {suggest(name, ports)}")
        for name, member in ports.items():
            if name in own or member.flow != In:
                is_there = name in own and own[name].is_port and own[name].flow == member.flow
                if not is_there or Shape.cast(own[name].shape).width != member.shape:
                    raise DesignError(
                        f"{file}: {kind.__name__} needs `{name}: {member!r}`. "
                        "Give it all the ports that the handout lists."
                    )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules[type(self._inner).__name__.lower()] = inner = self._inner
        for name, member in self.signature.members.items():
            if name in inner.signature.members:
                ours, theirs = getattr(self, name), Value.cast(getattr(inner, name))
                m.d.comb += theirs.eq(ours) if member.flow == In else ours.eq(theirs)
        return m
