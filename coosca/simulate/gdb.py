"""A GDB server ("Remote Protocol" in GDB's manual)."""

import re
from collections.abc import Callable
from contextlib import closing

from coosca.isa import CSR_NAMES, REGISTER_NAMES
from coosca.isa.floating import FLOAT_REGISTER_NAMES
from coosca.simulate.debugger import Debugger
from coosca.simulate.gdb_link import LARGEST_PACKET, Link
from coosca.simulate.machine import FIRST_CSR, FIRST_FLOAT, PC
from coosca.simulate.native import Watchpoint
from coosca.simulate.session import Session

_INTERRUPTED, _TRAPPED, _ABORTED = "S02", "S05", "S06"
_OK, _ERROR, _UNSUPPORTED = "OK", "E01", ""
_HEX = "([0-9a-fA-F]{1,16})"
_BYTES = "((?:[0-9a-fA-F]{2})*)"


def serve_gdb(session: Session, port: int) -> None:
    """Returns when GDB detaches, or the run is over."""
    with closing(Link(port)) as link:
        _Server(session, link).serve()


class _Server:
    def __init__(self, session: Session, link: Link) -> None:
        self._session, self._link, self._machine = session, link, session.machine
        self._debugger = Debugger(session)
        self._is_past_the_access = False
        self._description = self._describe()
        self._commands: dict[str, Callable[..., str]] = {
            r"\?": lambda: _TRAPPED,
            "qSupported.*": lambda: f"PacketSize={LARGEST_PACKET:x};qXfer:features:read+",
            f"qXfer:features:read:target.xml:{_HEX},{_HEX}": self._read_description,
            "qAttached.*": lambda: "0",
            f"qRcmd,{_BYTES}": self._monitor,
            "H.*": lambda: _OK,
            "g": lambda: "".join(self._read_register(f"{n:x}") for n in range(PC + 1)),
            f"p{_HEX}": self._read_register,
            f"P{_HEX}={_BYTES}": self._write_register,
            f"m{_HEX},{_HEX}": self._read_memory,
            f"M{_HEX},[0-9a-f]+:{_BYTES}": self._write_memory,
            f"([Zz])[01],{_HEX},.*": self._change_breakpoint,
            f"([Zz])([234]),{_HEX},{_HEX}": self._change_watchpoint,
            "c|C..": self._continue,
            "s|S..": self._step,
        }

    def serve(self) -> None:
        while (packet := self._link.receive()) is not None:
            if packet.startswith("D"):
                self._debugger.detach()
                self._link.reply(_OK)
                return
            if packet == "k" or packet.startswith("vKill"):
                self._link.reply(_OK)
                break
            reply = self._answer(packet)
            self._link.reply(reply)
            if reply.startswith(("W", "X")):
                return
        if not self._session.ending:
            self._session.stop("GDB ended the run.")

    def _answer(self, packet: str) -> str:
        for pattern, command in self._commands.items():
            if match := re.fullmatch(pattern, packet, re.S):
                return command(*match.groups())
        return _UNSUPPORTED

    def _continue(self) -> str:
        if self._session.ending:
            return "X06"
        self._is_past_the_access = False
        return self._stopped(self._debugger.resume(self._link.interrupted))

    def _step(self) -> str:
        if self._session.ending:
            return "X06"
        # GDB expects a RISC-V watchpoint to stop before the access, and so lifts it and steps
        # once. Ours stop after the access, where that step would have ended.
        is_taken, self._is_past_the_access = self._is_past_the_access, False
        if is_taken and not self._session.watchpoints:
            return _TRAPPED
        self._debugger.step()
        return self._stopped(True)

    def _stopped(self, by_itself: bool) -> str:
        if (hit := self._session.watchpoint_hit) and not self._session.ending:
            self._is_past_the_access = True
            kind = "watch" if not hit.on_load else "awatch" if hit.on_store else "rwatch"
            return f"T05{kind}:{hit.address:x};"
        if not (ending := self._session.ending):
            return _TRAPPED if by_itself else _INTERRUPTED
        if ending.outcome == "exit":
            return f"W{ending.status:02x}"
        # After a mismatch the user can still look around.
        for line in ending.message.splitlines():
            self._link.reply("O" + f"{line}\n".encode().hex())
        return _ABORTED

    def _read_register(self, number: str) -> str:
        value = self._machine.read_register(int(number, 16))
        width = self._machine.register_bits(int(number, 16)) // 8
        return "xx" * width if value is None else value.to_bytes(width, "little").hex()

    def _write_register(self, number: str, data: str) -> str:
        value = int.from_bytes(bytes.fromhex(data), "little")
        return _OK if self._machine.write_register(int(number, 16), value) else _ERROR

    def _read_memory(self, address: str, count: str) -> str:
        data = self._debugger.read(int(address, 16), min(int(count, 16), LARGEST_PACKET // 2))
        return data.hex() if data else _ERROR

    def _write_memory(self, address: str, data: str) -> str:
        return _OK if self._debugger.write(int(address, 16), bytes.fromhex(data)) else _ERROR

    def _change_breakpoint(self, letter: str, address: str) -> str:
        debugger = self._debugger
        change = debugger.add_breakpoint if letter == "Z" else debugger.remove_breakpoint
        return _OK if change(int(address, 16)) else _ERROR

    def _change_watchpoint(self, letter: str, kind: str, address: str, size: str) -> str:
        point = Watchpoint(int(address, 16), int(size, 16), kind != "2", kind != "3")
        debugger = self._debugger
        (debugger.add_watchpoint if letter == "Z" else debugger.remove_watchpoint)(point)
        return _OK

    def _monitor(self, command: str) -> str:
        status, text = self._machine.status, "The only command is `monitor cycles`.\n"
        if bytes.fromhex(command).strip() == b"cycles":
            text = f"{status.cycles} cycles, {status.instructions} instructions\n"
        return text.encode().hex()

    def _read_description(self, offset: str, count: str) -> str:
        rest = self._description[int(offset, 16) :]
        return ("m" if len(rest) > int(count, 16) else "l") + rest[: int(count, 16)]

    def _describe(self) -> str:
        hart = self._machine.hart

        def register(name: str, number: int, kind: str = "int") -> str:
            kind = {"pc": "code_ptr", "ra": "code_ptr", "sp": "data_ptr"}.get(name, kind)
            name, bits = re.sub(r"\W", "_", name, flags=re.A), self._machine.register_bits(number)
            return f'<reg name="{name}" bitsize="{bits}" regnum="{number}" type="{kind}"/>'

        csrs = CSR_NAMES | {number: name for name, number in hart.custom_csrs}
        features = {
            "cpu": [register(name, n) for n, name in enumerate([*REGISTER_NAMES, "pc"])],
            "csr": [
                register(name, FIRST_CSR + number)
                for number, name in sorted(csrs.items())
                if self._machine.read_register(FIRST_CSR + number) is not None
            ],
        }
        if hart.flen:
            kind = "ieee_double" if hart.flen == 64 else "ieee_single"
            floats = enumerate(FLOAT_REGISTER_NAMES, FIRST_FLOAT)
            features["fpu"] = [register(name, number, kind) for number, name in floats]
        parts = [
            f'<feature name="org.gnu.gdb.riscv.{name}">{"".join(registers)}</feature>'
            for name, registers in features.items()
        ]
        head = f"<architecture>riscv:rv{hart.xlen}</architecture><osabi>none</osabi>"
        return f'<?xml version="1.0"?><target version="1.0">{head}{"".join(parts)}</target>'
