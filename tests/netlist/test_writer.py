"""Random circuits must do the same as Verilog under Icarus as in Amaranth's own simulator."""

import operator
import re
from random import Random

import pytest
from amaranth import Array, Cat, ClockDomain, Const, Module, Mux, Print, Shape, Signal
from amaranth.lib.memory import Memory
from amaranth.sim import Simulator

from coosca.netlist.ports import PortList
from coosca.netlist.verilog import to_verilog
from tests.netlist.icarus import lint, run_icarus

BINARY = [getattr(operator, name) for name in ("add", "sub", "mul", "and_", "or_", "xor")]
BINARY += [getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")]
AWKWARD_NAMES = ["input", "wait", "time", "x", "x", "x_2", "名字", "a.b", "this", "_3"]


def clocked_top():
    m, ports = Module(), PortList()
    m.domains.sync = domain = ClockDomain()
    ports.add_input("clk", domain.clk)
    ports.add_input("rst", domain.rst)
    return m, ports


class RandomCircuit:
    def __init__(self, seed):
        self.chance = chance = Random(seed)
        self.top, self.ports = clocked_top()
        self.inputs = [self.ports.input(f"i{width}", width) for width in (1, 3, 8, 33, 70)]
        self.known = list(self.inputs)

        modules = [self.top]
        for index in range(4):
            parent = chance.choice(modules)
            modules.append(Module())
            parent.submodules[f"part{index}"] = modules[-1]
        for index in range(40):
            m = chance.choice(modules)
            signal = self.memory(m) if index % 13 == 5 else self.signal(m)
            self.ports.output(self.top, f"o{index}", signal)
        self.outputs = [s for name, s in self.ports.signals.items() if name[0] == "o"]

    def value(self, depth=2):
        chance = self.chance
        if depth == 0:
            constant = Const(chance.choice([0, 1, -1, 5, 255]))
            return chance.choice([*self.known, *self.inputs, constant])
        a, b = self.value(depth - 1), self.value(chance.randrange(depth))
        small, low = b.as_unsigned()[:3], chance.randrange(len(a))
        return chance.choice(
            [
                *[lambda: chance.choice(BINARY)(a, b)] * 5,
                lambda: chance.choice([-a, ~a, a.any(), a.all(), a.xor(), a.as_signed(), abs(a)]),
                lambda: chance.choice([a << small, a >> small]),
                lambda: a[low : chance.randint(low + 1, len(a))],
                lambda: Cat(a, b[0].replicate(2), b),
                lambda: Mux(small, a, b),
                # Without the addition, Amaranth's simulator reads ones beyond the end of ~x.
                lambda: (a + 0).bit_select(small, chance.randint(1, 9)),
                lambda: (a + 0).word_select(small, chance.randint(1, 9)),
                lambda: Array([a, b, 3, ~a])[small[:2]].as_value(),
            ]
        )()

    def signal(self, m):
        chance = self.chance
        shape = Shape(chance.choice([1, 4, 9, 32, 65]), signed=chance.random() < 0.3)
        init = chance.getrandbits(shape.width - 1) - shape.signed
        name, reset_less = chance.choice(AWKWARD_NAMES), chance.random() < 0.2
        signal = Signal(shape, name=name, init=init, reset_less=reset_less)
        self.assign(m, chance.choice([m.d.comb, m.d.sync]), signal, 2)
        self.known.append(signal)
        return signal

    def assign(self, m, domain, signal, depth):
        chance = self.chance
        for _ in range(chance.randint(1, 2)):
            kind = chance.randrange(4 if depth else 2)
            if kind < 2:
                low = chance.randrange(len(signal))
                moving = signal.word_select(self.inputs[1], 2)
                domain += chance.choice([signal, signal, signal[low:], moving]).eq(self.value())
            elif kind == 2:
                for branch in (
                    lambda: m.If(self.value(1)[0]),
                    lambda: m.Elif(self.value().any()),
                    m.Else,
                ):
                    with branch():
                        self.assign(m, domain, signal, depth - 1)
            else:
                with m.Switch(self.inputs[1]):
                    for patterns in chance.sample([(0,), (1, 2), ("1--",), ("-1-",), (7,), ()], 3):
                        with m.Case(*patterns):
                            self.assign(m, domain, signal, 0)

    def memory(self, m):
        chance = self.chance
        memory = Memory(shape=12, depth=chance.randint(3, 6), init=[chance.getrandbits(12), 0, 7])
        m.submodules += memory
        write = memory.write_port(granularity=chance.choice([4, 12]))
        reads = [memory.read_port(), memory.read_port(transparent_for=[write])]
        for driven in (write.addr, write.data, write.en, *(port.en for port in reads)):
            m.d.comb += driven.eq(self.value(1) ^ self.inputs[3][chance.randrange(20) :])
        reads.append(memory.read_port(domain="comb"))
        m.d.comb += [port.addr.eq(self.inputs[2][chance.randrange(6) :]) for port in reads]
        # Amaranth's simulator passes a write to a row that does not exist on to a transparent port.
        m.d.comb += reads[1].addr.eq(Mux(self.inputs[1] < memory.depth, self.inputs[1], 0))
        return Cat(port.data for port in reads)


@pytest.mark.parametrize("seed", range(6))
def test_random_circuit(seed, tmp_path):
    chance, circuit, expected = Random(seed), RandomCircuit(seed), []
    steps = [[chance.getrandbits(len(each)) for each in circuit.inputs] for _ in range(30)]

    async def bench(ctx):
        for values in steps:
            for signal, value in zip(circuit.inputs, values, strict=True):
                ctx.set(signal, value)
            expected.append([ctx.get(signal) for signal in circuit.outputs])
            await ctx.tick()

    simulator = Simulator(circuit.top)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()

    circuit = RandomCircuit(seed)
    verilog, ports = to_verilog(circuit.top, "top", circuit.ports), circuit.ports.describe()
    lines = ["module bench;"]
    for port in ports.values():
        kind, start = ("reg", " = 0") if port.is_input else ("wire", "")
        lines.append(f"{kind} [{port.width - 1}:0] {port.name}{start};")
    lines += [f"top top({', '.join(f'.{name}({name})' for name in ports)});", "initial begin"]
    shown = ", ".join(signal.name for signal in circuit.outputs)
    for values in steps:
        lines += [f"{s.name} = {len(s)}'d{v};" for s, v in zip(circuit.inputs, values, strict=True)]
        lines.append(f'#1 $display("{"%0d " * len(circuit.outputs)}", {shown});')
        lines.append("clk = 1; #1 clk = 0;")
    printed = run_icarus(tmp_path, verilog, *lines, "end endmodule")
    assert [list(map(int, line.split())) for line in printed.splitlines()] == expected


def test_an_address_that_is_a_sum_wraps_around(tmp_path):
    m, ports = clocked_top()
    m.submodules.rows = rows = Memory(shape=4, depth=2, init=[5, 6])
    read, write, at = rows.read_port(domain="comb"), rows.write_port(), ports.input("at", 1)
    m.d.comb += [read.addr.eq(at + 1), write.addr.eq(at + at), write.en.eq(1), write.data.eq(9)]
    ports.output(m, "row", read.data)
    bench = """module bench;
      reg clk = 0; wire [3:0] row;
      top top(.clk(clk), .rst(1'b0), .at(1'b1), .row(row));
      initial begin #1 $display(row); clk = 1; #1 $display(row); end
    endmodule"""
    assert run_icarus(tmp_path, to_verilog(m, "top", ports), bench).split() == ["5", "9"]


@pytest.mark.parametrize("extra", [lambda x: Print(x), lambda x: Signal(4).eq(7 // x)])
def test_what_the_writer_does_not_know_goes_through_yosys(extra):
    (m, ports), reasons = clocked_top(), []
    m.d.sync += extra(ports.input("x", 4))
    assert "Yosys" in to_verilog(m, "top", ports, flat=True, on_not_flat=reasons.append)
    assert re.fullmatch(r"a (Print|division) \(.*test_writer.py:\d+\)", *reasons)


def test_attributes_stay_on_their_signals(tmp_path):
    m, ports = clocked_top()
    m.submodules.inner = inner = Module()
    first = Signal(attrs={"ASYNC_REG": "TRUE"})
    kept = Signal(2, attrs={"keep": 1, "a.b": 'say "é"'})
    copy, mixed = Signal(attrs={"mark_debug": "true"}), Signal(2, attrs={"max_fanout": 4})
    inner.submodules.rows = rows = Memory(shape=4, depth=2, init=[], attrs={"ram_style": "block"})
    inner.d.sync += first.eq(ports.input("x", 1))
    inner.d.comb += [kept.eq(first + 1), copy.eq(first), mixed.eq(Cat(first, 1))]
    ports.output(m, "y", Cat(first, kept, copy, mixed, rows.read_port().data))
    text = to_verilog(m, "top", ports)
    assert text.count("ASYNC_REG") == 1
    for declaration in (
        r'ASYNC_REG = "TRUE" \*\) (output )?reg first',
        r'keep = 1 \*\) \(\* \\a.b  = "say \\042\\303\\251\\042" \*\) (output )?wire \[1:0\] kept',
        r'mark_debug = "true" \*\) wire signal',
        r"max_fanout = 4 \*\) wire \[1:0\] mixed",
        r'ram_style = "block" \*\) reg',
    ):
        assert re.search(declaration, text), declaration
    assert "Warning" not in lint(tmp_path, text)


def test_awkward_names_and_constant_comparisons_pass_lint(tmp_path):
    m, ports = Module(), PortList()
    value = ports.input("value", 4)
    for index, name in enumerate(AWKWARD_NAMES):
        signal = Signal(4, name=name)
        m.d.comb += signal.eq(value + index)
        ports.output(m, f"o{index}", Cat(signal, signal >= 0, signal <= 15, signal < 100))
    assert "Warning" not in lint(tmp_path, to_verilog(m, "top", ports))
