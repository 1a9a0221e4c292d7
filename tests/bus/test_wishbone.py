"""The bridge against a slave that waits at random, and checks the rules of Wishbone B4."""

from random import Random

import pytest

from coosca.bus import WishboneBridge
from tests.bus.models import Request, simulate, transact

ROWS = 64


def slave(port, rows, cycles, chance):
    """Notes the `cti` of each beat in `cycles`, which gets a list for each rise of `cyc`."""

    async def serve(ctx):
        waiting, in_cycle, next_row = None, False, None
        while True:
            cyc, stb = ctx.get(port.cyc), ctx.get(port.stb)
            asked = [ctx.get(each) for each in (port.adr, port.we, port.sel, port.dat_w, port.cti)]
            row, writes, lanes, data, cti = asked
            assert cyc or (not stb and next_row is None)
            assert waiting is None or (stb and asked == waiting), "a request changed unanswered"
            if cyc and not in_cycle:
                cycles.append([])
            # A slave with registered feedback may go on with `ack` while the master pauses.
            answers = (stb or next_row is not None) and (chance is None or chance.random() < 0.5)
            ctx.set(port.ack, answers and row < ROWS)
            ctx.set(port.err, answers and row >= ROWS)
            ctx.set(port.dat_r, rows[row] if answers and stb and row < ROWS else 0x5A5A5A5A)
            if stb and answers:
                assert next_row in (None, row)
                next_row = row + 1 if cti == 0b010 else None
                cycles[-1].append(cti)
                if writes and row < ROWS:
                    rows[row] = merged(rows[row], data, lanes)
            waiting, in_cycle = asked if stb and not answers else None, cyc
            await ctx.tick()

    return serve


def merged(old, new, lanes):
    bits = sum(0xFF << 8 * lane for lane in range(8) if lanes >> lane & 1)
    return old & ~bits | new & bits


@pytest.mark.parametrize("width", [32, 64])
def test_random_traffic_matches_a_plain_memory(width):
    chance, bridge, lanes = Random(width), WishboneBridge(width), width // 8
    rows = [chance.getrandbits(width) for _ in range(ROWS)]
    expected, cycles, runs = list(rows), [], []
    for _ in range(100):
        first, length = chance.randrange(ROWS + 4), chance.choice([1, 1, 2, 8])
        writes, mask = chance.random() < 0.5, chance.getrandbits(lanes)
        data = [chance.getrandbits(width) if writes else None for _ in range(length)]
        runs.append(
            [Request(lanes * (first + n), data[n], mask, length - 1 - n) for n in range(length)]
        )
    requests = [request for run in runs for request in run]

    async def bench(ctx):
        responses, _ = await transact(ctx, bridge.bus, requests, chance)
        for request, (data, error) in zip(requests, responses, strict=True):
            row = request.address // lanes
            assert error == (row >= ROWS)
            if not error and request.data is None:
                assert data == expected[row]
            elif not error:
                expected[row] = merged(expected[row], request.data, request.mask)

    simulate(bridge, bench, background=[slave(bridge.wishbone, rows, cycles, chance)])
    assert rows == expected
    assert cycles == [[0b010] * (len(run) - 1) + [0b111 if run[1:] else 0] for run in runs]


def test_a_burst_moves_a_word_in_each_cycle():
    bridge = WishboneBridge(32)

    async def bench(ctx):
        requests = [Request(4 * n, following=15 - n) for n in range(16)]
        assert (await transact(ctx, bridge.bus, requests))[1] == 16 + 2

    simulate(bridge, bench, background=[slave(bridge.wishbone, [0] * ROWS, [], None)])
