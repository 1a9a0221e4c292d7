"""The JTAG port on boards and in exports."""

import re

import pytest
from amaranth.sim import Simulator

from coosca.boards.hardware.top import BoardTop
from coosca.cli.main import main
from coosca.core import Ecp5Jtag, Jtag, jtag_debugging
from coosca.core.debug.ecp5 import ER1, ER2, JtaggPort
from coosca.core.debug.jtag import NEXT_STATES, State
from coosca.errors import CooscaError, DesignError
from coosca.export import core_verilog
from coosca.export.openocd import openocd_config
from coosca.simulate import run
from coosca.synthesize import load_board
from tests.debug.designs import with_jtag
from tests.software.support import design


def built(name):
    board = load_board(name)
    top = BoardTop(board, board.fit(with_jtag("tiny")))
    files = board.make_platform().prepare(top, "top", debug_verilog=False).files
    assert top.open_pins == []
    return files


def test_the_ulx3s_lends_its_own_port_and_its_network_for_the_reset():
    netlist = built("ulx3s")["top.il"]
    assert (netlist.count("cell \\JTAGG"), netlist.count("cell \\DCCA")) == (1, 2)
    board = load_board("ulx3s")
    config = openocd_config(board.fit(with_jtag("tiny")), cable=board.jtag_cable)
    assert "radiona_ulx3s.cfg" in config and "riscv set_ir dmi 0x38" in config


def test_another_board_has_it_on_a_header():
    pins = re.findall(r"set_io jtag_0__(\w+?)__io (\d+)", built("icebreaker")["top.pcf"])
    assert dict(pins) == {"tck": "4", "tms": "2", "tdi": "47", "tdo": "45"}


@pytest.mark.parametrize("name", ["arty_a7", "arty_z7", "icebreaker", "tang_nano_9k"])
def test_the_header_shares_no_pin_with_what_the_board_uses(name):
    platform = load_board(name).make_platform()
    used = [key for key in platform.resources if key[0] in ("uart", "led", "button", "jtag")]
    assert ("jtag", 0) in used
    for key in used:
        platform.request(*key, dir="-")


def test_the_ecp5s_port_is_refused_elsewhere():
    soc = with_jtag("tiny").with_bricks(Ecp5Jtag())
    with pytest.raises(CooscaError, match="needs a board with an ECP5"):
        load_board("icebreaker").fit(soc)
    with pytest.raises(CooscaError, match="cannot drive the pins of Ecp5Jtag"):
        run(soc, "hello", jtag=0)


class Jtagg:
    """A model of the FPGA's TAP and its primitive, at the fastest TCK that is allowed."""

    def __init__(self, context, port):
        self.context, self.port = context, port
        self.state, self.instruction = State.RUN_TEST_IDLE, None

    async def clock(self, tms, tdi=0):
        context, port = self.context, self.port
        tdo = context.get(port.jtdo)
        context.set(port.jtck, 0)
        await context.tick().repeat(Ecp5Jtag.cycles_low)
        self.state = state = NEXT_STATES[self.state][tms]
        scanning = state in (State.CAPTURE_DR, State.SHIFT_DR)
        context.set(port.jtck, 1)
        await context.tick()  # These may reach their synchronisers a cycle after JTCK.
        context.set(port.jtdi, tdi)
        context.set(port.jce1, scanning and self.instruction == ER1)
        context.set(port.jce2, scanning and self.instruction == ER2)
        context.set(port.jshift, state == State.SHIFT_DR)
        context.set(port.jupdate, state == State.UPDATE_DR)
        await context.tick().repeat(Ecp5Jtag.cycles_high - 1)
        return tdo

    async def scan(self, instruction, value, bits, pause_after=None):
        self.instruction, seen = instruction, 0
        for tms in (1, 0, 0):
            await self.clock(tms)
        for n in range(bits):
            seen |= await self.clock(int(n in (bits - 1, pause_after)), value >> n & 1) << n
            for tms in (0, 0, 1, 0) if n == pause_after else ():
                await self.clock(tms)
        for tms in (1, 0):
            await self.clock(tms)
        return seen


def test_the_ecp5s_port_reaches_the_debug_module():
    port, accesses = JtaggPort(), []

    async def module(context):
        dmi = port.dmi
        context.set(dmi.read_data, 0xC0FFEE11)
        async for _, _, valid, *rest in context.tick().sample(
            dmi.valid, dmi.write, dmi.address, dmi.write_data
        ):
            if valid:
                accesses.append(tuple(rest))

    async def cable(context):
        tap = Jtagg(context, port)
        assert await tap.scan(ER1, 0, 32) == 0x71
        await tap.scan(ER2, 0x45 << 34 | 0x80000003 << 2 | 2, 41, pause_after=9)
        await tap.scan(0xFF, (1 << 41) - 2, 41)  # one of the FPGA's own instructions
        await tap.scan(ER2, 0x11 << 34 | 1, 41)
        assert await tap.scan(ER2, 0, 41) == 0x11 << 34 | 0xC0FFEE11 << 2

    simulator = Simulator(port)
    simulator.add_clock(1e-6)
    simulator.add_process(module)
    simulator.add_testbench(cable)
    simulator.run()
    assert accesses == [(1, 0x45, 0x80000003), (0, 0x11, 0)]


def test_an_export_has_the_pins_and_a_configuration(tmp_path):
    words = ["verilog", "--design", "tiny", "--set", "jtag=true", "--top", "core"]
    assert main([*words, "-o", str(tmp_path / "cpu.v")]) == 0
    page = (tmp_path / "cpu.ports.md").read_text()
    for port in ("jtag_tck", "jtag_tms", "jtag_tdi", "jtag_tdo", "debug_module_system_reset"):
        assert re.search(rf"`{port}` .*(JTAG|debugger)", page)
    assert "-expected-id 0x1c05c001" in (tmp_path / "cpu.openocd.cfg").read_text()


def test_a_design_without_it_has_none_of_it():
    assert not re.search("jtag|debug|trigger|dcsr", core_verilog(design("tiny")).text)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no JTAG port for --jtag. Add --set jtag=true"),
        ({"gdb": 0}, "Give only one of them"),
        ({"simulator": "reference"}, "The reference has no JTAG port"),
    ],
)
def test_a_run_that_cannot_be_served_is_refused(options, message):
    with pytest.raises(CooscaError, match=message):
        run(design("tiny"), "hello", jtag=0, **options)


def test_the_bricks_are_checked():
    with pytest.raises(DesignError, match="odd 32-bit number"):
        Jtag(idcode=2)
    with pytest.raises(DesignError, match="needs a DebugModule"):
        design("tiny").with_bricks(Jtag())
    assert design("tiny").with_bricks(*jtag_debugging(triggers=0)).core.hart.triggers == 0
