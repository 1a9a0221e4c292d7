"""An initiator and a memory for Amaranth's simulator, each as awkward as the bus allows."""

from collections import deque
from dataclasses import dataclass

from amaranth.sim import Simulator


@dataclass
class Request:
    address: int
    data: int | None = None
    mask: int = -1
    following: int = 0
    size: int = 2


def simulate(hardware, *benches, background=(), cycles=20_000):
    async def watchdog(ctx):
        await ctx.delay(cycles * 1e-6)
        raise AssertionError(f"not finished after {cycles} cycles")

    simulator = Simulator(hardware)
    simulator.add_clock(1e-6)
    for bench in benches:
        simulator.add_testbench(bench)
    for bench in (*background, watchdog):
        simulator.add_testbench(bench, background=True)
    simulator.run()


async def transact(ctx, bus, requests, chance=None):
    """Gives each response as (data, error), and the cycles taken. `chance` withdraws at random."""
    waiting, responses, cycles = deque(requests), [], 0
    while len(responses) < len(requests):
        offered = bool(waiting) and (chance is None or chance.random() < 0.7)
        ctx.set(bus.valid, offered)
        if offered:
            request = waiting[0]
            ctx.set(bus.write, request.data is not None)
            ctx.set(bus.write_data, request.data or 0)
            for name in ("address", "mask", "following", "size"):
                ctx.set(getattr(bus, name), getattr(request, name))
        sampled = bus.ready, bus.done, bus.read_data, bus.error
        _, _, ready, done, data, error = await ctx.tick().sample(*sampled)
        if done:
            assert len(responses) < len(requests) - len(waiting), "a response with no request"
            responses.append((data, error))
        if offered and ready:
            waiting.popleft()
        cycles += 1
    ctx.set(bus.valid, 0)
    return responses, cycles


def target(bus, answer, chance=None, log=None):
    """`answer(address)` gives the data, or None for an error."""

    async def serve(ctx):
        owed = deque()
        while True:
            ready = chance is None or chance.random() < 0.6
            ctx.set(bus.ready, ready)
            done = bool(owed) and (chance is None or chance.random() < 0.5)
            ctx.set(bus.done, done)
            if done:
                data = owed.popleft()
                ctx.set(bus.read_data, 0x5A5A5A5A if data is None else data)
                ctx.set(bus.error, data is None)
            _, _, valid, address = await ctx.tick().sample(bus.valid, bus.address)
            if valid and ready:
                owed.append(answer(address))
                if log is not None:
                    log.append(address)

    return serve
