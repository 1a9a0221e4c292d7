"""The ports by which the harness plays the disk's storage, and hears of coherent DMA."""

from amaranth import Module, Mux, Signal, Value

from coosca.netlist.ports import PortList
from coosca.system import VirtioBlock
from coosca.system.circuit import SoCCircuit

_REQUEST = {"valid": 1, "write": 1, "sector": 32, "word": 8, "write_data": 64}
_ANSWER = {"sectors": 32, "read_data": 64, "error": 1}
_DMA_WRITE = {"address": 32, "mask": 8, "write_data": 64}


def serve_disk(m: Module, circuit: SoCCircuit, ports: PortList) -> None:
    """Each request is taken at once, and answered in the next cycle."""
    disk = next((each for each in circuit.devices if is_simulated_disk(each)), None)
    for name, width in _REQUEST.items():
        ports.output(m, f"disk_{name}", getattr(disk.pins, name) if disk else 0, width)
    for name, width in _ANSWER.items():
        port = ports.input(f"disk_{name}", width)
        if disk:
            registered = Signal(width, name=f"disk_{name}_registered", reset_less=True)
            m.d.sync += registered.eq(port)
            m.d.comb += getattr(disk.pins, name).eq(registered)
    if disk:
        m.d.comb += disk.pins.ready.eq(1)
        m.d.sync += disk.pins.done.eq(disk.pins.valid)


def is_simulated_disk(device: object) -> bool:
    """Simulators know their one disk by its name."""
    return isinstance(device, VirtioBlock) and device.name == VirtioBlock.name


def expose_coherent_dma(m: Module, circuit: SoCCircuit, ports: PortList) -> None:
    """A write that goes into the data cache does not show on the RAM's ports as a device's."""
    bus = circuit.dma_into_cache
    ports.output(m, "dma_write", bus.valid & bus.ready & bus.write if bus else 0, 1)
    for name, width in _DMA_WRITE.items():
        ports.output(m, f"dma_{name}", getattr(bus, name) if bus else 0, width)
    ports.output(m, "dma_after", _unreported(m, circuit) if bus else 0, 8)


def _unreported(m: Module, circuit: SoCCircuit) -> Value:
    """How many instructions have committed, this cycle's too, with no report in an earlier one."""
    core, earlier = circuit.core, Signal(8, name="unreported")
    commit = circuit.soc.core.of_bricks("Coherent DMA").commit
    count = earlier + core.stage_leaving[commit.index]
    # The host's instructions are never reported.
    m.d.sync += earlier.eq(Mux(core.host.halted, 0, count - core.retire.valid))
    return count
