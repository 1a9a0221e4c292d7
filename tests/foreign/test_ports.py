"""Each kind of memory port, driven by hand in Amaranth's simulator, in front of a block RAM."""

import struct

import pytest
from amaranth import Module, Signal
from amaranth.sim import Simulator

from coosca.bus import Bus
from coosca.foreign import Axi4, Direct, Simple, Wishbone
from coosca.foreign.direct import Stepper
from coosca.foreign.wires import Wires
from coosca.system.block_ram import BlockRam

WORDS = [0x100 + n for n in range(64)]


class Rig:
    """`outputs` and `inputs` are the imagined core's ports, and their widths."""

    def __init__(self, outputs, inputs, xlen=32):
        self.m = Module()
        self.pins = {name: Signal(width, name=name) for name, width in (outputs | inputs).items()}
        self.wires = Wires(self.m, "core", self.pins, inputs)
        self.m.submodules.ram = ram = BlockRam(xlen, 256, contents=struct.pack("<64I", *WORDS))
        self.bus = ram.bus
        assert ram.bus.signature.flip() == Bus(xlen)

    def run(self, bench):
        simulator = Simulator(self.m)
        simulator.add_clock(1e-6)

        async def with_context(context):
            self.context = context
            await bench()

        simulator.add_testbench(with_context)
        simulator.run()

    def set(self, **values):
        for name, value in values.items():
            self.context.set(self.pins[name], value)

    async def until(self, wire, *shown):
        """Waits for the edge at which `wire` is high, and gives what `shown` then are."""
        wire = self.pins[wire] if isinstance(wire, str) else wire
        for _ in range(20):
            *_, high, first, second, third = await self.context.tick().sample(
                wire, *(self.pins[name] for name in shown), *[wire] * (3 - len(shown))
            )
            if high:
                return (first, second, third)[: len(shown)]
        raise AssertionError(f"{wire} never came")


def axi_rig(xlen):
    address = {"valid": 1, "id": 3, "addr": 32, "len": 8, "size": 3, "burst": 2}
    outputs = {f"m_{channel}{n}": w for channel in ("ar", "aw") for n, w in address.items()}
    outputs |= {"m_wvalid": 1, "m_wdata": 32, "m_wstrb": 4, "m_bready": 1, "m_rready": 1}
    inputs = dict.fromkeys(("arready", "awready", "wready", "bvalid", "rvalid", "rlast"), 1)
    inputs |= {"rid": 3, "bid": 3, "rresp": 2, "bresp": 2, "rdata": 32}
    rig = Rig(outputs, {f"m_{name}": width for name, width in inputs.items()}, xlen)
    Axi4("m").connect(rig.m, rig.wires, rig.bus)
    return rig


async def axi_read(rig, address, count, burst=1, size=2):
    rig.set(m_arvalid=1, m_arid=5, m_araddr=address, m_arlen=count - 1)
    rig.set(m_arsize=size, m_arburst=burst)
    await rig.until("m_arready")
    rig.set(m_arvalid=0, m_rready=0)
    await rig.context.tick().repeat(6)  # The first beat must wait.
    rig.set(m_rready=1)
    beats = [await rig.until("m_rvalid", "m_rdata", "m_rlast", "m_rid") for _ in range(count)]
    assert [beat[1:] for beat in beats] == [(0, 5)] * (count - 1) + [(1, 5)]
    return [beat[0] for beat in beats]


@pytest.mark.parametrize("xlen", [32, 64])
def test_axi_bursts_of_each_kind(xlen):
    rig = axi_rig(xlen)

    async def bench():
        assert await axi_read(rig, 24, 4) == WORDS[6:10]
        assert await axi_read(rig, 24, 4, burst=2) == [*WORDS[6:8], *WORDS[4:6]]
        assert await axi_read(rig, 24, 3, burst=0) == [WORDS[6]] * 3
        assert await axi_read(rig, 26, 3, size=1) == [WORDS[6], WORDS[7], WORDS[7]]

        rig.set(m_awvalid=1, m_awid=3, m_awaddr=4, m_awlen=1, m_awsize=2, m_awburst=1)
        rig.set(m_wvalid=1, m_wdata=0xAAAA_AAAA, m_wstrb=0b1100, m_bready=1)
        await rig.until("m_awready")
        rig.set(m_awvalid=0)
        await rig.until("m_wready")
        rig.set(m_wvalid=0, m_wdata=0xBBBB_BBBB, m_wstrb=0b0001)
        await rig.context.tick().repeat(3)
        rig.set(m_wvalid=1)
        await rig.until("m_wready")
        rig.set(m_wvalid=0)
        assert await rig.until("m_bvalid", "m_bid", "m_bresp") == (3, 0)
        assert await axi_read(rig, 4, 3) == [0xAAAA_0101, 0x1BB, 0x103]

    rig.run(bench)


def test_pipelined_wishbone_takes_a_word_address_in_each_cycle():
    rig = Rig({"CYC_O": 1, "STB_O": 1, "ADR_O": 30}, {"DAT_I": 32, "ACK_I": 1, "STALL_I": 1})
    Wishbone().connect(rig.m, rig.wires, rig.bus)

    async def bench():
        rig.set(CYC_O=1, STB_O=1, ADR_O=3)
        await rig.until(~rig.pins["STALL_I"])
        rig.set(ADR_O=9)
        assert await rig.until("ACK_I", "DAT_I", "STALL_I") == (WORDS[3], 0)
        rig.set(STB_O=0)
        assert await rig.until("ACK_I", "DAT_I") == (WORDS[9],)

    rig.run(bench)


def test_a_simple_port_is_answered_once_for_each_request():
    rig = Rig({"valid": 1, "address": 32}, {"ready": 1, "word": 32})
    port = Simple(valid="valid", ready="ready", address="address", read_data="word")
    port.connect(rig.m, rig.wires, rig.bus)

    async def bench():
        for number in (2, 5, 5, 1):
            rig.set(valid=1, address=4 * number + 1)
            assert await rig.until("ready", "word") == (WORDS[number],)

    rig.run(bench)


@pytest.mark.parametrize("gated", [False, True])
@pytest.mark.parametrize("latency", [0, 1])
def test_direct_memory_answers_in_the_cores_own_cycles(latency, gated):
    rig = Rig({"address": 32, "read": 1, "mask": 4, "data": 32}, {"word": 32})
    wires = {"address": "address", "read_data": "word", "write_data": "data"}
    stepper = Stepper(rig.m, gated=gated)
    port = Direct(**wires, read="read", mask="mask", latency=latency)
    stepper.serve(rig.wires, [(port, rig.bus)], awake=1)

    async def bench():
        seen = []
        for address, read, mask in ((8, 1, 0), (12, 0, 1), (12, 1, 0), (0, 0, 0), (0, 0, 0)):
            rig.set(address=address, read=read, mask=mask, data=0xEE)
            seen += await rig.until(stepper.step, "word")
        assert seen[latency:][:4] == [0x102, 0x102, 0x1EE, 0x1EE]

    rig.run(bench)
