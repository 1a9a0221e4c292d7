"""From X in every flip-flop and memory, a reset must lead to what Amaranth's simulator does."""

import re
from random import Random

import pytest
from amaranth import Cat, ClockDomain, Instance, Print, Signal, signed
from amaranth.lib.memory import Memory
from amaranth.sim import Simulator

from coosca.errors import DesignError
from coosca.netlist.chip import chip_verilog
from coosca.netlist.sources import read_sources
from tests.netlist.icarus import lint, run_icarus
from tests.netlist.test_writer import RandomCircuit, clocked_top


class Oddities:
    """What the random circuits lack: division, a ROM, two write ports and a Print."""

    def __init__(self, seed):
        self.top, self.ports = m, ports = clocked_top()
        self.inputs = a, b, c = [ports.input(f"i{width}", width) for width in (2, 4, 5)]
        values = [c // a, c % a]
        for x, y in (c.as_signed(), a.as_signed()), (b.as_signed(), a), (a, b.as_signed()):
            values += [x // y, x % y]
        m.submodules.rom = rom = Memory(shape=signed(5), depth=13, init=range(-6, 6))
        m.submodules.ram = ram = Memory(shape=6, depth=4, init=[9] * 4)
        m.submodules.one = one = Memory(shape=5, depth=1, init=[3])
        writes, only = [ram.write_port(granularity=2), ram.write_port()], one.write_port()
        reads = [rom.read_port(), ram.read_port(transparent_for=writes), one.read_port()]
        m.d.comb += [writes[0].en.eq(c), writes[1].en.eq(c[3]), only.en.eq(a == 0)]
        m.d.comb += [writes[0].addr.eq(a), writes[1].addr.eq(~a), only.data.eq(c)]
        m.d.comb += [writes[0].data.eq(Cat(b, a)), writes[1].data.eq(Cat(a, b))]
        m.d.comb += [each for port in reads for each in (port.addr.eq(b), port.en.eq(c[4]))]
        m.d.sync += Print("only in simulation")
        for number, value in enumerate([*values, *(port.data for port in reads)]):
            ports.output(m, f"o{number}", value)
        self.outputs = [signal for name, signal in ports.signals.items() if name[0] == "o"]


@pytest.mark.parametrize(("kind", "seed"), [(Oddities, 0), *((RandomCircuit, n) for n in range(3))])
def test_each_reset_gives_the_state_of_a_fresh_fpga(kind, seed, tmp_path):
    chance, circuit, expected = Random(seed), kind(seed), []
    steps = [[chance.getrandbits(len(each)) for each in circuit.inputs] for _ in range(60)]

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

    circuit = kind(seed)
    chip, ports = chip_verilog(circuit.top, "top", circuit.ports), circuit.ports.describe()
    assert not re.search(r"\binitial\b|\breg\b[^;,]*=", chip.text)
    lines = ["module bench;"]
    lines += [
        f"{'reg' if p.is_input else 'wire'} [{p.width - 1}:0] {p.name};" for p in ports.values()
    ]
    lines += [
        f"top top({', '.join(f'.{name}({name})' for name in ports)});",
        "initial repeat (2) begin",
    ]
    lines += [
        "clk = 0; rst = 1; #1 clk = 1; #1 clk = 0; rst = 0;",
        f'repeat ({chip.start_cycles}) begin if (started !== 0) $display("early");',
        "#1 clk = 1; #1 clk = 0; end",
        'if (started !== 1) $display("late");',
    ]
    shown = ", ".join(signal.name for signal in circuit.outputs)
    for values in steps:
        lines += [f"{s.name} = {len(s)}'d{v};" for s, v in zip(circuit.inputs, values, strict=True)]
        lines += [
            f'#1 $display("{"%0d " * len(circuit.outputs)}", {shown});',
            "clk = 1; #1 clk = 0;",
        ]
    printed = run_icarus(tmp_path, chip.text, *lines, "end endmodule")
    assert [line.split() for line in printed.splitlines()] == 2 * [[*map(str, e)] for e in expected]
    if kind is Oddities:
        lint(tmp_path, chip.text)


OTHER_CLOCKS = """
module bench;
  reg clk = 0, rst = 1, slow = 0, still = 0;
  reg [2:0] row = 0;
  wire [7:0] data, count;
  top top(.clk(clk), .rst(rst), .slow(slow), .still(still), .row(row), .data(data), .count(count));
  always #1 clk = !clk;
  always #7 slow = !slow;
  initial begin
    #2 rst = 0;
    #400 repeat (6) begin #4 $write("%0d ", data); row = row + 1; end
    $write("%0d ", count);
    #1 still = 1;
    #1 $display("%0d", count);
    $finish;
  end
endmodule
"""


def test_another_clock_fills_its_memories_and_one_that_stands_still_is_reset_too(tmp_path):
    m, ports = clocked_top()
    m.domains += [slow := ClockDomain("slow"), still := ClockDomain("still", reset_less=True)]
    ports.add_input("slow", slow.clk)
    ports.add_input("still", still.clk)
    m.submodules.table = table = Memory(shape=8, depth=6, init=[10, 11, 12, 13, 14, 15])
    write, read, count = table.write_port(domain="slow"), table.read_port(), Signal(8, init=41)
    m.d.comb += [write.en.eq(1), write.addr.eq(2), write.data.eq(99)]
    m.d.comb += read.addr.eq(ports.input("row", 3))
    m.d.still += count.eq(count + 1)
    ports.output(m, "data", read.data)
    ports.output(m, "count", count)
    printed = run_icarus(tmp_path, chip_verilog(m, "top", ports).text, OTHER_CLOCKS)
    assert printed.splitlines()[0] == "10 11 99 13 14 15 41 42"


@pytest.mark.parametrize(
    ("ports", "body", "is_refused"),
    [
        ("output reg q = 1", "", True),
        ("output q", "reg r = 1; assign q = r;", True),
        ("output reg q", "initial q = 1;", True),
        ("output q", 'wire w = 1; localparam P = 1; assign q = w; initial $display("x");', False),
    ],
)
def test_initial_values_in_a_users_verilog_are_refused(ports, body, is_refused, tmp_path):
    (tmp_path / "own.v").write_text(f"\nmodule own({ports}); {body} endmodule")
    m, top_ports = clocked_top()
    m.submodules.own = Instance("own", o_q=(q := Signal()))
    top_ports.output(m, "q", q)
    sources = read_sources([tmp_path / "own.v"])
    if is_refused:
        with pytest.raises(DesignError, match=r"own\.v:2: this gives an initial value"):
            chip_verilog(m, "top", top_ports, sources=sources)
    else:
        assert "module own" in chip_verilog(m, "top", top_ports, sources=sources).text
