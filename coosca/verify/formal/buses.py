"""The core, the interconnect and each device keep the rules of the bus.

Each is proved against any partner that keeps the rules, so they keep them together too.
"""

from copy import copy
from types import SimpleNamespace
from typing import Any

from amaranth import Cat, Mux, Signal
from amaranth.lib.wiring import In

from coosca.bus import Bus
from coosca.core import RegisterFile, Sv39
from coosca.core.memory.cache import Cache
from coosca.system import Device, SoC
from coosca.system.interconnect import Interconnect
from coosca.verify.formal.bench import Bench
from coosca.verify.formal.bus_rules import MOST_WAITING, Watched
from coosca.verify.formal.open_core import forget_memories, open_core

_CYCLES_TO_COVER = 32
_LONGEST_LINE = 32
_LONGEST_DELAY = 7
"""How long the interconnect may sit on a request while every target is ready and owes nothing."""
LONGEST_DEVICE_DELAY = 255


def core_bench(soc: SoC, bound: int) -> Bench:
    """A core with caches is too large to prove for all time, and is checked up to `bound`."""
    caches = [_shrunk(cache) for cache in soc.core.all(Cache)]
    core = soc.core.with_bricks(*caches) if caches else soc.core.of_bricks("A proof")
    bench = Bench(bound=bound) if caches else Bench(cover_bound=_CYCLES_TO_COVER)
    forget_memories(bench, core, RegisterFile, Cache, Sv39)
    circuit = open_core(bench, soc, core, simulation=False)
    fetch = Watched(bench, "fetch", circuit.fetch, straddles=circuit.fetch_straddles)
    data = Watched(bench, "data", circuit.data)
    for port in (fetch, data):
        port.prove_initiator()
        bench.cover(f"{port.name}: a request waits", port.bus.valid & ~port.bus.ready)
        bench.cover(f"{port.name}: a request fails", port.bus.done & port.bus.error)
    bench.claim("fetch: it never writes", ~fetch.bus.write, when=fetch.bus.valid)
    bench.cover("data: a byte is written", data.taken & data.bus.write & (data.bus.size == 0))
    if caches:
        ends = Cat(port.taken & (port.promised == 1) for port in (fetch, data))
        bench.cover("a burst ends", ends.any())
    return bench


def _shrunk(cache: Cache) -> Cache:
    """So that it has emptied each set in turn, and moved a whole line, within the bound."""
    small = copy(cache)
    small.sets, small.line = 2, min(cache.line, _LONGEST_LINE)
    small.size = small.sets * small.ways * small.line
    return small


def interconnect_bench(soc: SoC, straddles: bool) -> Bench:
    # The queues are as long as the RAM is slow. Short ones can be filled.
    rams = (ram.replace(latency=min(ram.latency, MOST_WAITING - 2)) for ram in soc.rams)
    soc, width = soc.with_devices(*rams), soc.core.xlen
    fetch, data = (Bus(width).create(path=(name,)) for name in ("fetch", "data"))
    devices = [each.with_signals(soc) for each in soc.devices]
    core = SimpleNamespace(fetch=fetch, data=data, fetch_straddles=straddles)
    bench = Bench(cover_bound=_CYCLES_TO_COVER)
    fabric = bench.m.submodules.interconnect = Interconnect(width, core, devices)
    initiators = [
        Watched(bench, "fetch", fetch, straddles=straddles),
        Watched(bench, "data", data),
        *(Watched(bench, f"{d.name}_dma", d.dma) for d in devices if d.uses_dma),
    ]
    targets = [(Watched(bench, each.name, each.bus), each.region) for each in devices]
    for ram in (ram for ram in fabric.rams if ram.dual_port):
        port = Watched(bench, f"fetch_{ram.name}", ram.fetch, straddles=straddles)
        targets += [(port, ram.region)]

    # Each target answers with one bit of the address, so an answer that goes astray shows.
    for target, region in targets:
        target.prove_initiator()
        bus = target.bus
        bench.claim(f"{target.name}: it is addressed", region.holds(bus.address), when=bus.valid)
        mark = target.oldest(bus.address[3]).replicate(len(bus.read_data))
        bench.assume("it answers with the mark", bus.read_data == mark, when=bus.done)
        bench.cover(f"{target.name} answers", bus.done)
    for initiator in initiators:
        initiator.prove_target()
        bus = initiator.bus
        bench.claim(
            f"{initiator.name}: responses come to it, and in order",
            bus.read_data[0] == initiator.oldest(bus.address[3]),
            when=bus.done & ~bus.error,
        )
        bench.cover(f"{initiator.name} is answered", bus.done & ~bus.error)
    bench.cover("two initiators wait", Cat(each.waiting != 0 for each in initiators[:2]).all())

    waiting = Cat(each.waiting for each in initiators).any()
    excused = Cat(each.bus.valid | (each.waiting != 0) for each, _ in targets).any()
    excused |= Cat(each.promised for each in initiators).any()  # a burst keeps the others waiting
    answered = Cat(each.bus.done for each in initiators).any()
    _claim_no_wait(bench, "no request is lost", waiting & ~excused & ~answered, _LONGEST_DELAY)
    return bench


def device_bench(soc: SoC, device: Device) -> Bench | str:
    if device.sources or device.clocks:
        return f"{device.name} has Verilog or a clock of its own, which the proofs cannot take"
    bench = Bench(cover_bound=_CYCLES_TO_COVER + LONGEST_DEVICE_DELAY)
    live = device.with_signals(soc)
    bench.m.submodules.device = live.module()
    for path, member, pin in live.pins.signature.flatten(live.pins):
        if member.flow == In:
            bench.m.d.comb += pin.eq(bench.free("_".join(map(str, path)), len(Cat(pin))))
    port = Watched(bench, device.name, live.bus)
    port.prove_target()
    bench.assume("it is addressed", device.region.holds(live.bus.address), when=live.bus.valid)
    unanswered = (port.waiting != 0) & ~live.bus.done
    _claim_no_wait(bench, f"{device.name}: it answers", unanswered, LONGEST_DEVICE_DELAY)
    bench.cover("it answers", live.bus.done)
    if device.uses_dma:
        dma = Watched(bench, "dma", live.dma)
        dma.prove_initiator()
        bench.cover("it reaches for memory", dma.taken)
    return bench


def _claim_no_wait(bench: Bench, text: str, waits: Any, longest: int) -> None:
    waited = Signal(range(longest + 1))
    bench.m.d.sync += waited.eq(Mux(waits, waited + 1, 0))
    bench.claim(text, waited != longest, when=waits)
