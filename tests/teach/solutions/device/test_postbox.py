import random

import cocotb

from coosca.testing import DeviceDriver


@cocotb.test()
async def follows_the_table(dut):
    postbox, chance = await DeviceDriver.start(dut), random.Random(5)
    words, threshold, overflow = [], 0, 0
    for _ in range(120):
        action = chance.choice(["post", "post", "post", "take", "take", "take", "set", "clear"])
        if action == "post":
            for _ in range(chance.choice([1, 2])):
                await postbox.write("data", word := chance.getrandbits(32))
                overflow |= len(words) == 4
                words = [*words, word][:4]
        elif action == "take":
            for _ in range(chance.choice([1, 2])):
                assert await postbox.read("data") == (words.pop(0) if words else 0)
        elif action == "set":
            await postbox.write("threshold", threshold := chance.randrange(6))
        else:
            await postbox.write("overflow", bit := chance.getrandbits(1))
            overflow &= not bit
        assert await postbox.read("count") == len(words)
        assert await postbox.read("overflow") == overflow
        assert postbox.interrupt == (0 < threshold <= len(words))
