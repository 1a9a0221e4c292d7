"""A wrong wrapper fails before Verilator starts, with the user's line and the mend."""

import runpy
from pathlib import Path

import pytest
from amaranth import Module
from amaranth.lib import wiring

from coosca import core as c
from coosca.errors import CooscaError
from coosca.export import simulation_verilog
from coosca.foreign import Axi4, Choices, Direct, ForeignCore, Simple, Wishbone
from coosca.simulate import run
from coosca.simulate.diagram import diagram
from coosca.simulate.viewer.recording import record
from coosca.system import Ram, SoC
from coosca.verify.formal import verify_formal
from coosca.verify.mutation import verify_mutation

HERE = Path(__file__).parent
GOOD = runpy.run_path(str(HERE / "single_cycle.py"))["ARGUMENTS"]
FETCH = {"address": "pc", "read_data": "instruction"}


def soc_with(module="single_cycle", **changes):
    return SoC(ForeignCore(module, **{**GOOD, "sources": ["single_cycle.v"], **changes}), [Ram()])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"module": "single_cicle"}, "no.*module called single_cicle. Did you mean single_cycle"),
        ({"module": wiring.Component({})}, r"Write Component with no \(\)"),
        ({"module": Module, "reset": "rst"}, "Make it a wiring.Component"),
        ({"module": Module}, "`parameters`, `clock` and `reset` are for Verilog"),
        ({"sources": "single_cycle.v"}, "`sources` needs a list"),
        ({"sources": ["rtl/*.v"]}, "there is no file"),
        ({"sources": ["single_cycle.py"]}, "neither Verilog"),
        ({"includes": ["nowhere"]}, "not a folder"),
        ({"defines": ["WIDTH=8"]}, "For a value, write"),
        ({"isa": "risc-v"}, "is no ISA string"),
        ({"isa": "rv32gc"}, "cannot check the extension G"),
        ({"isa": "rv32m"}, "lacks the base"),
        ({"isa": "rv32i_zicsr"}, "no output rvfi_trap"),
        ({"isa": "rv64i"}, "RVFI's rd_wdata must have 64 bits, but result has 32"),
        ({"reset": "rst"}, "no port rst for `reset`. Did you mean reset"),
        ({"reset": None}, "Nothing drives these inputs of single_cycle: reset"),
        ({"reset": "clk"}, "clk is both `clock` and `reset`"),
        ({"reset": "load"}, "must be an input of the core, but load is an output"),
        ({"reset": "?"}, 'is still "\\?"'),
        ({"reset_address": 2}, "no multiple of 8"),
        ({"tie": {"irq": 0}}, "no such input that is still open"),
        ({"reset": None, "tie": {"reset": 2}}, "1-bit input reset cannot be tied to 2"),
        ({"rvfi": {}}, "no output rvfi_pc_rdata"),
        ({"rvfi": {"pc": "pc"}}, "`rvfi` has no use for pc"),
        ({"fetch": None}, "either `memory`"),
        ({"fetch": Simple(valid=1, ready="reset", **FETCH)}, "Make both ports Direct"),
        ({"fetch": Direct(address="rd", read_data="instruction")}, "rd has 5 bits"),
        ({"fetch": Wishbone("i"), "data": Wishbone("d")}, "finds no port of single_cycle for cyc"),
        ({"fetch": Axi4("i"), "data": Axi4("d")}, "for arvalid, arready"),
        ({"interrupts": {"timer": "irq"}}, "Add _zicsr"),
        ({"interrupts": {"time": "irq"}}, "Did you mean timer"),
        ({"modes": "msu"}, 'write "mu"'),
        ({"choices": Choices(write_back_cache=True)}, "no output rvfi_mem_addr"),
    ],
)
def test_a_wrong_wrapper_is_refused_at_its_line(changes, words):
    with pytest.raises(CooscaError, match=rf"(?i)^test_design_errors.py:\d+: .*{words}"):
        simulation_verilog(soc_with(**changes))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Direct(**FETCH, write_data="d"), "needs `mask`"),
        (lambda: Direct(**FETCH, write_data="d", mask="m"), "needs `read`"),
        (lambda: Direct(**FETCH, mask="m"), "needs `write_data`"),
        (lambda: Direct(**FETCH, latency=2), "0 or 1"),
        (lambda: Wishbone(adress="a"), "no signal called adress"),
        (lambda: Choices(misaligned="allowed"), "Did you mean allow"),
        (lambda: Choices(fixed_bits={"mtvek": (3, 0)}), "Did you mean mtvec"),
        (lambda: Choices(fixed_bits={"mtvec": (2, 1)}), "a mask and a value inside it"),
        (lambda: Choices(registers={"zero": 1}), "No register called zero"),
    ],
)
def test_a_wrong_port_or_choice_is_refused(make, words):
    with pytest.raises(CooscaError, match=words):
        make()


@pytest.mark.parametrize(
    ("use", "name"),
    [
        (lambda soc: soc.with_bricks(c.Counters()), "with_bricks"),
        (lambda soc: soc.core.without(c.Alu), "without"),
        (verify_formal, "`verify formal`"),
        (verify_mutation, "`verify mutation`"),
        (lambda soc: record(soc, "hello"), "The pipeline viewer"),
        (diagram, "A block diagram"),
        (lambda soc: run(soc, "hello", gdb=1234), "--gdb"),
    ],
)
def test_what_needs_bricks_is_refused_by_name(use, name):
    with pytest.raises(CooscaError, match=f"^{name}.* needs a core that is made of coosca's"):
        use(soc_with())
