"""Asks a model checker about the mutants that no program caught.

A mutant is equivalent if, for all time and whatever memory and interrupts do, it makes the same
requests and retires the same instructions in the same cycles as the healthy core.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from amaranth import Cat, Mux, Value
from amaranth.hdl import Fragment

from coosca.bus.signature import REQUEST
from coosca.netlist.design import explaining_faults
from coosca.netlist.memories import cut_memories
from coosca.netlist.mutants import choose_sites, mutate
from coosca.system import SoC
from coosca.tools import ToolError, progress, require_tool, run_tool
from coosca.verify.formal.bench import Bench
from coosca.verify.formal.bus_rules import Watched
from coosca.verify.formal.open_core import free_circuit

# Merges the registers that are equal by induction, and then tries what remains for a while.
_PROVE = "&get; &scl; &lcorr -C 200; &put; dprove -T 60 -cbrmfijo"
_REFUTE = "&get; &cone -O 0; &put; bmc3 -F 12 -T 60"  # the first output is `shown[0]`
_LARGEST_MEMORY_BITS = 512
_TO_GATES = (
    "read_rtlil bench.il; delete t:$check t:$print; hierarchy -top bench; proc -norom; flatten; "
    "memory_collect; memory_map; opt -fast -nodffe -nosdff; "
    "rename -enumerate t:$mul; expose -evert t:$mul; "  # as with memories: same in, same out
    "techmap; dffunmap; aigmap; setundef -zero; opt_clean; "
    "write_aiger -zinit -symbols bench.aig"
)


def compare_with_healthy(
    soc: SoC, survivors: Sequence[Any], count: int, seed: int
) -> dict[Any, str | None]:
    """For each of the mutants that `count` and `seed` drew: "equivalent", "breaks a bus rule", or
    None if the solver could show neither."""
    if not survivors:
        return {}
    yosys, findings = require_tool("yosys"), dict[Any, str | None]()
    with (
        TemporaryDirectory(prefix="coosca-") as name,
        progress(f"Examining {len(survivors)} survivors", len(survivors)) as advance,
    ):
        folder = Path(name)
        with explaining_faults():
            netlist = _bench(soc, survivors, count, seed).netlist()
        (folder / "bench.il").write_text(netlist, encoding="utf-8")
        yosys.run("-q", "-p", _TO_GATES, cwd=folder)

        def abc(chosen: Any, commands: str, *, rules: bool = False) -> str:
            ties = [f"cof mutant_{each.key} {int(each == chosen)}" for each in survivors]
            ties += [f"cof shows_rules {int(rules)}"]
            script = f"read bench.aig; logic; {'; '.join(ties)}; strash; {commands}"
            try:
                return run_tool([yosys.path.with_name("yosys-abc"), "-c", script], cwd=folder)
            except ToolError:
                if chosen is None:
                    raise
                return ""  # ABC can crash as its time runs out. That shows nothing either way.

        abc(None, "write_aiger -s healthy.aig")
        for mutant in survivors:
            findings[mutant] = None
            output = abc(mutant, f"miter healthy.aig; {_PROVE}")
            if re.search("Networks are equivalent|UNSATISFIABLE", output):
                findings[mutant] = "equivalent"
            elif re.search(r"Output +0 .*was asserted", abc(mutant, _REFUTE, rules=True)):
                findings[mutant] = "breaks a bus rule"
            advance()
    return findings


def _bench(soc: SoC, survivors: Sequence[Any], count: int, seed: int) -> Bench:
    """The core, with an input for each survivor, and an output for all that counts as visible."""
    bench = Bench()
    circuit = free_circuit(bench, soc, soc.core.of_bricks("Mutation"), simulation=True)
    core = Fragment.get(circuit, None)
    wires = {each: bench.ports.input(f"mutant_{each.key}", 1) for each in survivors}
    sites = [site for site in choose_sites(core, count, seed) if site.mutant in wires]
    assert len(sites) == len(wires), "the design elaborates differently each time"
    mutate(core, sites, wires.__getitem__)

    retire, broken = circuit.retire, list[Value]()
    visible = [circuit.sleeping, _while(retire.valid, retire.pc, retire.trap)]
    visible += _cut_memories(bench, core)
    for name, straddles in (("fetch", circuit.fetch_straddles), ("data", False)):
        bus = getattr(circuit, name)
        watched = Watched(bench, name, bus, straddles=straddles)
        watched.play_target()
        watched.request_rules(lambda text, holds, when: broken.append(when & ~holds))
        asked = [getattr(bus, each) for each in REQUEST if each != "write_data"]
        stored = (_while(lane, bus.write_data.word_select(n, 8)) for n, lane in enumerate(bus.mask))
        visible.append(_while(bus.valid, *asked, _while(bus.write, *stored)))
    shown = Mux(bench.ports.input("shows_rules", 1), Cat(broken).any(), Cat(visible))
    bench.ports.output(bench.m, "shown", shown)
    bench.m.submodules.core = core
    return bench


def _cut_memories(bench: Bench, fragment: Fragment) -> Iterator[Value]:
    """Removes the large memories, the register file among them, and gives all that goes into them.

    Two cores that put the same into a memory get the same out, so the solver may choose that.
    """
    for writes, enable, address, data in cut_memories(fragment, above_bits=_LARGEST_MEMORY_BITS):
        if writes:
            yield _while(enable.any(), enable, address, data)
        else:
            bench.m.d.comb += data.eq(bench.free("memory", len(data)))
            yield Cat(enable, address)


def _while(condition: Value, *values: Value) -> Value:
    return Cat(condition, Mux(condition, Cat(values), 0))
