"""Cuts the bricks and devices out of a design, and has Yosys and ABC compare their three forms."""

import re
import shutil
from pathlib import Path
from typing import NamedTuple

from amaranth import DomainRenamer, Fragment, ResetSignal, Signal

from coosca.netlist.design import prepare
from coosca.netlist.rtlil import to_rtlil
from coosca.netlist.verilog import to_verilog
from coosca.netlist.walk import visit
from coosca.tools import require_tool, run_tool
from coosca.tops.standalone import SoCTop
from tests.netlist.test_writer import clocked_top


class Part(NamedTuple):
    fragment: Fragment
    inputs: list[Signal]
    outputs: list[Signal]


def copy_of(fragment):
    """Preparing a fragment changes it."""
    return DomainRenamer({})(fragment)


def parts_of(soc):
    """Each brick and device, and the interconnect, with the signals that join it to the rest."""
    top = SoCTop(soc, axi=True)
    whole = Fragment.get(top, None)
    names = {part.name for part in (*soc.core.bricks, *soc.devices)} | {"interconnect"}
    found = {
        path: copy_of(fragment)
        for fragment, path, _ in visit(whole)
        if path[-1] in names and path[-2] in ("soc", "core")
    }
    design = prepare(whole, "top", top.ports)
    clock = {id(top.ports.signals[name]) for name in ("clk", "rst")}
    prepared = {info.name: (fragment, info) for fragment, info in design.fragments.items()}
    parts = {}
    for path, fragment in found.items():
        inner, info = prepared[path]
        driven = {id(signal) for each, *_ in visit(inner) for signal in driven_by(each)}
        shared = [s for s in info.used_signals if design.signal_lca[s] is not inner and len(s)]
        inputs = [signal for signal in shared if id(signal) not in driven | clock]
        if outputs := [signal for signal in shared if id(signal) in driven]:
            parts[path[-1]] = Part(fragment, inputs, outputs)
    return parts


def driven_by(fragment):
    for statements in fragment.statements.values():
        yield from statements._lhs_signals()
    for port in getattr(fragment, "_read_ports", ()):
        yield port._data


def wrapped(part, *, flat):
    """The flat form needs a register on each input, and moves it to the outputs. So that is where
    the other forms get theirs."""
    m, ports = clocked_top()
    m.submodules.part = copy_of(part.fragment)

    def through_register(value, wanted):
        register = Signal(len(value), reset_less=True)
        m.d.sync += register.eq(value)
        return register if wanted else value

    del ports.signals["rst"]
    for name, signal in [
        ("rst", ResetSignal()),
        *((f"i{n}", s) for n, s in enumerate(part.inputs)),
    ]:
        m.d.comb += signal.eq(through_register(ports.input(name, len(signal)), flat))
    for number, signal in enumerate(part.outputs):
        ports.output(m, f"o{number}", through_register(signal, not flat))
    return m, ports


def forms_of(part):
    """The text of each form, by its file's name."""

    def refuse(reason):
        raise AssertionError(f"It has no flat form, as it holds {reason}.")

    named, flat, rtlil = (wrapped(part, flat=flat) for flat in (False, True, False))
    fast = to_verilog(flat[0], "top", flat[1], flat=True, on_not_flat=refuse)
    # A block RAM may read anything from a row that is being written. test_collisions.py shows that
    # the bricks cope, so here it reads the old value, as in the other forms.
    bitstream = re.sub(
        r"(COLLISION_X_MASK \d+')1+", r"\g<1>0", to_rtlil(prepare(rtlil[0], "top", rtlil[1]))
    )
    return {
        "named.v": to_verilog(named[0], "top", named[1]),
        "flat.v": for_yosys(fast),
        "bitstream.il": bitstream,
    }


def for_yosys(flat):
    """Yosys knows neither a block that runs on both edges nor automatic variables, and it makes
    huge logic of deeply nested `if`s. So each statement gets one `if` of its own."""
    head, body = flat.split("always @(posedge clk or negedge clk) begin : cycle\n")
    # No output is read before the first pass, so a constant one may as well get its value in that.
    constant = re.compile(r"^(output reg \S+ (\w+)) = ([^,\n]+)", re.M)
    statements = [f"{name} = {value};" for _, name, value in constant.findall(head)]
    head, variables, guards = constant.sub(r"\1", head), {}, ["1'b1"]
    # A table's zeros are left to Verilator's `--x-initial 0`.
    table = r"reg \S+ (table\d+) \[0:(\d+)\];\ninitial begin"
    head = re.sub(table, r"\g<0> for (int n = 0; n <= \2; n++) \1[n] = 0;", head)
    for line in body.splitlines()[:-2]:
        if declared := re.fullmatch(r"automatic logic (\S+) (\w+);", line):
            variables[declared[2]] = declared[1]
        elif branch := re.fullmatch(r"if (.*) begin", line):
            variables[guard := f"guard{len(variables)}"] = ""
            statements.append(f"{guard} = {guards[-1]} && {branch[1]};")
            guards.append(guard)
        elif line == "end":
            guards.pop()
        else:
            statements.append(f"if ({guards[-1]}) {line}")
    fresh = [f"reg {bits} {name};" for name, bits in variables.items()]
    fresh += [f"{name} = 0;" for name in variables]
    lines = [head, "always @(posedge clk) begin : cycle", *fresh, *statements, "end endmodule"]
    return "\n".join(lines)


def differing(forms, folder):
    """The forms that are not proved to do just what the named Verilog does, for all time."""
    yosys, script = require_tool("yosys"), []
    shutil.copy(Path(__file__).with_name("product_in_rows.v"), folder)
    for name, text in forms.items():
        (folder / name).write_text(text)
        # What is undefined becomes 0 in one form and 1 in the others, so it must never show.
        undefined = "-zero" if name == "named.v" else "-one"
        script += [
            f"{'read_rtlil' if name.endswith('.il') else 'read_verilog -sv'} {name}",
            "hierarchy -top top; proc -norom; flatten; opt_clean; memory_collect; memory_map",
            "techmap -map product_in_rows.v t:$mul",
            f"techmap; dffunmap; setundef {undefined} -undriven; opt_clean; setundef -zero -init",
            f"aigmap; opt_clean; write_aiger -zinit -symbols {name}.aig; design -reset",
        ]
    yosys.run("-q", "-p", "; ".join(script), cwd=folder)
    verdicts = {}
    for name in forms.keys() - {"named.v"}:
        # The flat form multiplies only under a guard. With the cases of each widely used wire taken
        # apart, its multipliers have the same operands as those of the named form.
        cases = "&cof -L 250; &st; " if re.search(r"t\d+ \* t\d+", forms[name]) else ""
        commands = f"miter named.v.aig {name}.aig; &get; {cases}&scl; &lcorr; &put; dprove -T 60"
        output = run_tool([yosys.path.with_name("yosys-abc"), "-c", commands], cwd=folder)
        if not re.search("Networks are equivalent|UNSATISFIABLE", output):
            verdicts[name] = output[-400:]
    return verdicts
