"""Holds a design in reset while its memories are filled with their first values."""

from typing import Any

from amaranth import (
    Cat,
    ClockDomain,
    ClockSignal,
    Const,
    Elaboratable,
    Module,
    Mux,
    Shape,
    Signal,
    Value,
)
from amaranth.hdl import Fragment, Instance
from amaranth.hdl._ast import Assign
from amaranth.hdl._mem import MemoryInstance

from coosca.errors import DesignError
from coosca.netlist.chip.memories import MemoryModule, address_bits, rom_verilog
from coosca.netlist.domains import explain_missing_domain
from coosca.netlist.memories import guard_memories
from coosca.netlist.ports import PortList
from coosca.netlist.walk import visit

SEQUENCER = "power_up"


class _Filler:
    """Counts through the rows, for all the memories that one clock writes."""

    def __init__(self, domain: ClockDomain) -> None:
        self.domain, self.rows = domain, 2
        self.filling = Signal(init=1, name=f"{domain.name}_filling")
        self.row = Signal(32, name=f"{domain.name}_fill_row")

    def build(self, m: Module, domain: str, start: Value) -> None:
        row = Signal(address_bits(self.rows), name=f"{self.domain.name}_next_row")
        m.d.comb += self.row.eq(row)
        with m.If(self.filling & start):
            m.d[domain] += [row.eq(row + 1), self.filling.eq(row != self.rows - 1)]


class PoweredUp(Elaboratable):
    """`top`, with an Instance of a module in place of each memory.

    `held` is high from `rst` until the memories are full, and takes the place of `rst` in `top`.
    `starting` is nearly the same, but comes from a register, so it can be an asynchronous reset.
    Its opposite is the new port `started`.
    """

    def __init__(self, top: Any, name: str, ports: PortList) -> None:
        self.top, self.name, self.ports = top, name, ports
        self.held, self.starting = Signal(name="held"), Signal(init=1, name="starting")
        self.memories: dict[MemoryModule, list[str]] = {}
        """The paths of each module's instances."""
        self.roms: list[str] = []
        self._fillers: dict[int, _Filler] = {}
        self._copies: dict[int, Value] = {}  # what each plain wire is a copy of

    @property
    def cycles(self) -> int:
        """How long the design is held after `rst` falls, unless another clock takes longer."""
        main = self._fillers.get(id(self._main))
        return (main.rows if main else 0) + 1

    def elaborate(self, platform: Any) -> Fragment:
        fragment = self._fragment = Fragment.get(self.top, platform)
        self._main = fragment.domains["sync"]
        guard_memories(fragment)
        everywhere = {
            name: domain
            for part, *_ in visit(fragment)
            for name, domain in part.domains.items()
            if not domain.local
        }
        self._replace_memories(fragment, everywhere, ())
        reset = self.ports.signals["rst"] = Signal(name="rst")
        self._main.rst.name = "held"
        fragment.add_subfragment(Fragment.get(self._sequencer(reset), platform), SEQUENCER)
        return fragment

    def _sequencer(self, reset: Signal) -> Module:
        m = Module()
        m.domains.early = early = ClockDomain(local=True)
        m.d.comb += [early.clk.eq(self._main.clk), early.rst.eq(reset)]
        was_reset, busy = Signal(init=1), []
        m.d.early += was_reset.eq(0)
        for number, filler in enumerate(self._fillers.values()):
            if filler.domain is self._main:
                filler.build(m, "early", Const(1))
                busy.append(filler.filling)
                continue
            name, edge = f"fill_{number}", filler.domain.clk_edge
            m.domains += (own := ClockDomain(name, clk_edge=edge, async_reset=True, local=True))
            m.d.comb += [own.clk.eq(filler.domain.clk), own.rst.eq(was_reset)]
            # Two flip-flops each way carry the start and the end between the clocks.
            started, unfinished = Signal(2), Signal(2, init=0b11)
            m.d[name] += started.eq(Cat(1, started))
            m.d.early += unfinished.eq(Cat(filler.filling, unfinished))
            filler.build(m, name, started[1])
            busy.append(unfinished[1])
        m.d.early += self.starting.eq(Cat(busy).any())
        m.d.comb += [self.held.eq(reset | self.starting), self._main.rst.eq(self.held)]
        self.ports.output(m, "started", ~self.starting)
        return m

    def _replace_memories(
        self, fragment: Fragment, domains: dict[str, ClockDomain], path: tuple[str, ...]
    ) -> None:
        domains = domains | dict(fragment.domains)

        def wire(value: Any) -> Any:
            is_clock = isinstance(value, ClockSignal) and value.domain in domains
            return domains[value.domain].clk if is_clock else value

        for each in fragment.statements.get("comb", ()):
            if isinstance(each, Assign):
                self._copies[id(wire(each.lhs))] = wire(each.rhs)
        for place, (part, name, line) in enumerate(fragment.subfragments):
            name = name or f"U_{place}"
            if not isinstance(part, MemoryInstance):
                self._replace_memories(part, domains, (*path, name))
                continue
            for port in (*part._read_ports, *part._write_ports):
                if port._domain not in (*domains, "comb"):
                    raise DesignError(explain_missing_domain(self._fragment, port._domain))
            inner = _Memory(self, part, domains).module(".".join((*path, name)))
            fragment.subfragments[place] = Fragment.get(inner, None), name, line

    def is_main(self, domain: ClockDomain) -> bool:
        """A domain may differ from `sync` only in its reset, as those of a debug module do."""
        clock, seen = domain.clk, set()
        while id(clock) in self._copies and id(clock) not in seen:
            seen.add(id(clock))
            clock = self._copies[id(clock)]
        return clock is self._main.clk and domain.clk_edge == "pos"

    def filler(self, domain: ClockDomain, rows: int) -> _Filler:
        domain = self._main if self.is_main(domain) else domain
        filler = self._fillers.setdefault(id(domain), _Filler(domain))
        filler.rows = max(filler.rows, rows)
        return filler


class _Memory:
    """The logic around one memory's module."""

    def __init__(self, chip: PoweredUp, memory: Any, domains: dict[str, ClockDomain]) -> None:
        self.chip, self.memory, self.domains, self.m = chip, memory, domains, Module()
        self.depth, self.width = memory._data.depth, Shape.cast(memory._data.shape).width
        self.rows = [row % (1 << self.width) for row in memory._data._init._raw]
        self.links: dict[str, Value] = {}

    def module(self, path: str) -> Module:
        reads = sorted(self.memory._read_ports, key=lambda port: port._domain == "comb")
        writes = self.memory._write_ports
        if not (self.depth and self.width and reads):
            return self.m
        if not writes:
            for port in reads:
                with self.m.If(port._en):
                    row = Signal(self.width, name="row", reset_less=True)
                    self.m.d[port._domain] += row.eq(self._first_value(port._addr))
                self.m.d.comb += port._data.eq(row)
            return self.m

        self._connect_writes(writes)
        for number, port in enumerate(reads):
            self._connect_read(f"r{number}", port)
        collides = any(self._needs_old_data(port) for port in reads)
        shape = MemoryModule(
            *(self.chip.name, self.depth, self.width),
            clocked_reads=tuple(port._domain != "comb" for port in reads),
            write_lanes=tuple(len(port._en) for port in writes),
            reads_old_data=collides and not self.memory._attrs.get("no_rw_check"),
            one_write_clock=len({port._domain for port in writes}) == 1,
        )
        self.chip.memories.setdefault(shape, []).append(f"{path}.memory")
        wiring = [(flow[0], name, self.links[name]) for flow, name, _ in shape.ports]
        self.m.submodules.memory = Instance(shape.name, *wiring)
        return self.m

    def _needs_old_data(self, read: Any) -> bool:
        return any(
            write._domain == read._domain and (n not in read._transparent_for or len(write._en) > 1)
            for n, write in enumerate(self.memory._write_ports)
        )

    def _link(self, port: str, domain: str, **values: Value) -> None:
        if domain != "comb":
            clock = self.domains[domain]
            values["clk"] = clock.clk if clock.clk_edge == "pos" else ~clock.clk
        values["addr"] = Cat(values["addr"], 0)[: address_bits(self.depth)]
        self.links |= {f"{port}_{name}": value for name, value in values.items()}

    def _connect_writes(self, ports: list[Any]) -> None:
        """The filler borrows one port: that of the main clock, if there is one."""
        borrowed = min(ports, key=lambda port: not self.chip.is_main(self.domains[port._domain]))
        for number, port in enumerate(ports):
            # While the design is held, what it asks for may still be random.
            mask, address, data = Mux(self.chip.starting, 0, port._en), port._addr, port._data
            if port is borrowed:
                filler = self.chip.filler(self.domains[port._domain], self.depth)
                row = filler.row[: address_bits(self.depth)]
                mask = Mux(filler.filling, (row < self.depth).replicate(len(mask)), mask)
                address = Mux(filler.filling, row, address)
                data = Mux(filler.filling, self._first_value(row), data)
            self._link(
                f"w{number}", port._domain, en=mask.any(), mask=mask, addr=address, data=data
            )

    def _connect_read(self, name: str, port: Any) -> None:
        m, stored = self.m, Signal(self.width, name=f"{name}_stored")
        self._link(name, port._domain, en=port._en, addr=port._addr, data=stored)
        if port._domain == "comb":
            m.d.comb += port._data.eq(stored)
            return
        # An SRAM's output is random until its first read, and no macro forwards a write to it.
        was_read = Signal(name=f"{name}_was_read", reset_less=True)
        m.d[port._domain] += was_read.eq(was_read | port._en)
        m.d.comb += port._data.eq(Mux(was_read, stored, 0))
        for write in (self.memory._write_ports[n] for n in port._transparent_for):
            lanes = Signal(len(write._en), name=f"{name}_overtaken", reset_less=True)
            written = Signal(self.width, name=f"{name}_written", reset_less=True)
            with m.If(port._en):
                m.d[port._domain] += lanes.eq(Mux(write._addr == port._addr, write._en, 0))
                m.d[port._domain] += written.eq(write._data)
            for lane, step in enumerate([write._granularity] * len(lanes)):
                with m.If(lanes[lane]):
                    m.d.comb += port._data.word_select(lane, step).eq(
                        written.word_select(lane, step)
                    )

    def _first_value(self, address: Value) -> Value:
        if len(set(self.rows)) == 1:
            return Const(self.rows[0], self.width)
        name, row = f"{self.chip.name}__rom_{len(self.chip.roms)}", Signal(self.width)
        self.chip.roms.append(rom_verilog(name, self.width, self.rows))
        self.m.submodules += Instance(name, i_addr=address, o_data=row)
        return row
