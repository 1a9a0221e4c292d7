"""The ports of the wrapped hardware, as a design file names them."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any

from amaranth import Const, Module, Value

from coosca.errors import DesignError, suggest

Wire = str | int | None
"""A port's name, with `~` in front if it is active low. For an output, a constant will do too."""


class Wires:
    """Each method is told the `role` of the wire, for its errors. No input may be left open."""

    def __init__(
        self, m: Module, module: str, values: Mapping[str, Value], inputs: Iterable[str]
    ) -> None:
        self.m, self.module, self.values, self.inputs = m, module, values, set(inputs)
        self._driven: dict[str, str] = {}

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def width(self, wire: Wire, role: str) -> int:
        return len(self._port(wire, role))

    def read(self, wire: Wire, role: str, width: int) -> Value:
        """An output of `width` bits."""
        if isinstance(wire, int):
            return Const(wire, width)
        port = self._checked(wire, role, width, is_input=False)
        return ~port if str(wire).startswith("~") else port

    def watch(self, wire: Wire, role: str, width: int) -> Value:
        """As `read`, but an input will do too: a single-cycle core's instruction is one."""
        if isinstance(wire, str) and wire in self.inputs:
            return self._checked(wire, role, width, is_input=True)
        return self.read(wire, role, width)

    def drive(self, wire: Wire, role: str, value: Any) -> None:
        """Gives an input its value. With no wire, nothing happens."""
        if wire is not None:
            value = Value.cast(value)
            port = self.claim(wire, role, len(value))
            self.m.d.comb += port.eq(~value if str(wire).startswith("~") else value)

    def claim(self, wire: Wire, role: str, width: int) -> Value:
        """An input that the caller will drive."""
        port, name = self._checked(wire, role, width, is_input=True), _name(wire)
        if name in self._driven:
            raise DesignError(f"The input {name} is both {self._driven[name]} and {role}.")
        self._driven[name] = role
        return port

    def tie(self, constants: Mapping[str, int]) -> None:
        """Call it last. A name may be a pattern, and the first that matches counts."""
        for pattern, value in constants.items():
            if not (names := [name for name in self._open() if fnmatchcase(name, pattern)]):
                raise DesignError(
                    f"`tie` names {pattern}, but {self.module} has no such input that is still "
                    f"open. {suggest(pattern, self._open()) if self._open() else 'It has none.'}"
                )
            for name in names:
                width = len(self.values[name])
                if not isinstance(value, int) or not -1 <= value < 1 << width:
                    raise DesignError(f"The {width}-bit input {name} cannot be tied to {value!r}.")
                self.drive(name, "tied", Const(value, width))
        if left := self._open():
            raise DesignError(
                f"Nothing drives these inputs of {self.module}: {', '.join(left)}. Name each in "
                f'a memory port, or give it a value, as in tie={{"{left[0]}": 0}}.'
            )

    def _open(self) -> list[str]:
        return [name for name in self.values if name in self.inputs and name not in self._driven]

    def _port(self, wire: Wire, role: str) -> Value:
        if not isinstance(wire, str):
            raise DesignError(f"{role} needs the name of a port of {self.module}, not {wire!r}.")
        if wire == "?":
            raise DesignError(f'{role} is still "?". Write the name of a port of {self.module}.')
        if (name := _name(wire)) not in self.values:
            hint = suggest(name, self.values)
            raise DesignError(f"{self.module} has no port {name} for {role}. {hint}")
        return self.values[name]

    def _checked(self, wire: Wire, role: str, width: int, *, is_input: bool) -> Value:
        port, name = self._port(wire, role), _name(wire)
        if (name in self.inputs) != is_input:
            wanted, found = ("input", "output") if is_input else ("output", "input")
            raise DesignError(f"{role} must be an {wanted} of the core, but {name} is an {found}.")
        if len(port) != width:
            bits = f"{width} bit{'s' * (width != 1)}"
            raise DesignError(f"{role} must have {bits}, but {name} has {len(port)}.")
        return port


def _name(wire: Wire) -> str:
    return str(wire).removeprefix("~")
