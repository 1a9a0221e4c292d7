"""The flat Verilog must do just what the ordinary Verilog does."""

import ctypes
from dataclasses import replace

import numpy as np
import pytest
from amaranth import Signal

from coosca.netlist.flat import write_module
from coosca.netlist.flat.sampled import sampled_values
from coosca.netlist.flat.shortcuts import find_shortcuts
from coosca.netlist.verilog import to_verilog
from coosca.simulate import build_model, elaborate, load_design, run, verilate
from coosca.simulate.verilate import compile_design
from tests.netlist.test_writer import RandomCircuit

EITHER_EDGE = "posedge clk or negedge clk"
MAIN = """
#include "Vpairs.h"

// Gives a bit for each pair that ever differed, and counts the cycles that a shortcut did.
extern "C" __attribute__((visibility("default")))
unsigned compare(int cycles, const uint64_t* stimulus, unsigned* shortened) {
    VerilatedContext context;
    context.threads(1);
    Vpairs top(&context);
    unsigned differed = 0;
    top.eval();
    top.flat_clk = 1;  // The flat form's first pass is the cycle before the first edge.
    top.eval();
    for (int cycle = 0; cycle < cycles; cycle++) {
        top.low = *stimulus++;
        top.high = *stimulus++;
        top.rst = *stimulus++;
        top.clk = 0;
        top.eval();
        top.clk = 1;
        top.flat_clk = !top.flat_clk;
        top.eval();
        differed |= top.differs;
        *shortened += __builtin_popcount(top.shortened);
    }
    return differed;
}
"""


def with_registered_inputs(seed):
    circuit = RandomCircuit(seed)
    top, ports = circuit.top, circuit.ports
    for name in ["rst", *(signal.name for signal in circuit.inputs)]:
        inside = ports.signals.pop(name)
        held = Signal(len(inside), reset_less=name == "rst" or seed % 2)
        top.d.sync += held.eq(ports.input(name, len(inside)))
        top.d.comb += inside.eq(held)
    return circuit


def stimulus(cycles, calm):
    """The low inputs, the high ones and the reset in each cycle. Calm ones have few bits set."""
    chance = np.random.default_rng(1)
    rows = chance.integers(0, 1 << 64, (cycles, 3), np.uint64)
    for column, period in enumerate([5, 7]):
        rows[::period, column] = -(rows[::period, column] & 1)
    rows[:, 2] = rows[:, 2] % 50 == 0
    rows[chance.random(cycles) < calm, :2] &= np.uint64(0x3_0000_0033)
    return rows


def samples_of(circuit, lanes=200, cycles=6):
    """The state of many copies of a circuit, after some calm cycles."""

    def packed(values, width):
        size = np.min_scalar_type((1 << width) - 1).itemsize if width <= 64 else 16
        return [int(value).to_bytes(size, "little") for value in values]

    state = {r.detail: packed([v] * lanes, r.width) for r, (v, _) in circuit.registers.items()}
    for rows in stimulus(lanes * cycles, calm=1).reshape(cycles, lanes, 3).tolist():
        state["rst"], used = packed([0] * lanes, 1), 0
        for name, width in circuit.inputs.items():
            if name[0] == "i":
                words = [(high << 64 | low) >> used & (1 << width) - 1 for low, high, _ in rows]
                state[name], used = packed(words, width), used + width
        values = sampled_values(circuit, state)
        state |= {r.detail: packed(values[v], r.width) for r, (_, v) in circuit.registers.items()}
    return state


def pair(seed, bit, tuned):
    """Both forms of a circuit, and the lines that compare them."""
    modules, lines, graphs = [], [], []
    for form, clock in (("plain", "clk"), ("flat", "flat_clk")):
        circuit, name = with_registered_inputs(seed), f"{form}{seed}"
        flat = form == "flat"
        modules += [to_verilog(circuit.top, name, circuit.ports, flat=flat, on_flat=graphs.append)]
        wires, used, given = [f".clk({clock})", ".rst(rst)"], 0, 0
        for port in circuit.ports.describe().values():
            if port.name[0] == "i":
                wires.append(f".{port.name}(stimulus[{used} +: {port.width}])")
                used += port.width
            elif not port.is_input:
                wires.append(f".{port.name}({name}_out[{given} +: {port.width}])")
                given += port.width
        lines += [f"wire [{given - 1}:0] {name}_out;", f"{name} {name}_({', '.join(wires)});"]
    (graph,) = graphs
    if tuned:
        modules[1] = write_module(graph, name, find_shortcuts(graph, samples_of(graph)))
        lines.append(f"assign shortened[{bit}] = {name}_.shortcut != 0;")
    return "\n".join(modules), [*lines, f"assign differs[{bit}] = plain{seed}_out != {name}_out;"]


@pytest.mark.parametrize("tuned", [False, True])
@pytest.mark.parametrize(
    "seeds", [range(2), pytest.param(range(2, 30), marks=pytest.mark.campaign)]
)
def test_random_circuits(seeds, tuned, tmp_path):
    pairs = [pair(seed, bit, tuned) for bit, seed in enumerate(seeds)]
    top = [
        "module pairs(input clk, flat_clk, rst, input [63:0] low, high,",
        f"output [{len(pairs) - 1}:0] differs, shortened); wire [127:0] stimulus = {{high, low}};",
        *(line for _, lines in pairs for line in lines),
        "endmodule",
    ]
    files = {"pairs.v": "\n".join([*(modules for modules, _ in pairs), *top])}
    (main := tmp_path / "main.cpp").write_text(MAIN)
    compile_design(files, ["--top-module", "pairs"], main, tmp_path / "pairs.so", level=["-O0"])
    rows, shortened = stimulus(20_000, calm=0.9 * tuned), ctypes.c_uint()
    compare = ctypes.CDLL(str(tmp_path / "pairs.so")).compare
    assert compare(len(rows), rows.tobytes(), ctypes.byref(shortened)) == 0
    assert not tuned or 0.02 < shortened.value / len(rows) / len(pairs) < 0.9


def test_logic_on_an_input_keeps_the_ordinary_form():
    circuit = RandomCircuit(0)
    assert EITHER_EDGE not in to_verilog(circuit.top, "top", circuit.ports, flat=True)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tiny", "five_stage", "standard"])
def test_a_design_takes_the_same_cycles_in_both_forms(name):
    soc = load_design(name)
    assert EITHER_EDGE in elaborate(soc, flat=True).verilog
    plain = replace(build_model(soc), library=verilate(elaborate(soc).verilog))
    for program in ("primes", "timer"):
        one, other = (run(soc, program, model=m, bus_delay_seed=1) for m in (plain, None))
        assert one.status == 0
        assert replace(one, seconds=0) == replace(other, seconds=0)
