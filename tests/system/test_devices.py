"""Each standard device by itself, at both widths of the bus."""

from functools import cache

import pytest

from coosca.system import BootRom, Clint, Device, Finisher, Gpio, Plic, Register, Uart, load_design
from tests.bus.models import Request, simulate, transact


class Noisy(Device):
    base = 0x2000_0008  # not a multiple of its size
    interrupt_source = 3
    wide = Register(0x0, bits=40, init=0x11_2233_4455)
    byte = Register(0x9, bits=8, size=1)


@cache
def design(xlen):
    return load_design("tiny", {"xlen": xlen}).with_devices(Plic(), Gpio(3, 2), Noisy())


class Software:
    def __init__(self, ctx, device):
        self.ctx, self.device = ctx, device

    async def access(self, offset, size, value=None):
        """Gives the data, or None for an error. Accesses wider than the bus are split."""
        lanes, result = len(self.device.bus.mask), 0
        for done in range(0, size, lanes):
            address, part = self.device.base + offset + done, min(size, lanes)
            lane, ones = address % lanes, (1 << 8 * part) - 1
            data = None if value is None else (value >> 8 * done & ones) << 8 * lane
            request = Request(address, data, (1 << part) - 1 << lane)
            [(data, error)], _ = await transact(self.ctx, self.device.bus, [request])
            await self.ctx.tick()
            if error:
                return None
            result |= (data >> 8 * lane & ones) << 8 * done
        return result


@pytest.fixture(params=[32, 64])
def on(request):
    """Decorates a function, and runs it at once on a device of the given class."""

    def decorator_for(kind):
        soc = design(request.param)
        device = soc.device(kind).with_signals(soc)

        def run(test):
            async def bench(ctx):
                await test(ctx, device, Software(ctx, device).access)

            simulate(device.module(), bench)

        return run

    return decorator_for


def test_registers_take_only_the_bytes_written(on):
    @on(Noisy)
    async def _(ctx, device, access):
        assert await access(0, 8) == 0x11_2233_4455
        await access(1, 1, 0xAA)
        await access(4, 4, 0xFFFF_FFBB)
        await access(8, 4, 0xDDDD_CCDD)
        assert await access(0, 8) == 0xBB_2233_AA55
        assert await access(8, 8) == 0xCC00
        assert await access(0x800, 4) == 0


def test_the_rom_holds_its_image_and_refuses_writes(on):
    @on(BootRom)
    async def _(ctx, rom, access):
        assert await access(24, 4) == int.from_bytes(b"\xd0\x0d\xfe\xed", "little")
        assert await access(24, 4, 0) is None
        assert await access(rom.size - 4, 4) == 0


@pytest.mark.parametrize(("value", "size", "code"), [(0x5555, 2, 0), (0x002A_3333, 4, 42)])
def test_the_finisher_keeps_the_first_exit(on, value, size, code):
    @on(Finisher)
    async def _(ctx, finisher, access):
        await access(0, 4, 0x1234)
        assert not ctx.get(finisher.pins.valid)
        await access(0, size, value)
        await access(0, 4, 0x0001_3333)
        assert (ctx.get(finisher.pins.valid), ctx.get(finisher.pins.code)) == (1, code)


def test_the_timer_counts_halts_skips_and_fires(on):
    @on(Clint)
    async def _(ctx, clint, access):
        await ctx.tick().repeat(50)
        ctx.set(clint.pins.halted, 1)
        assert await access(0xBFF8, 8) == 10
        await access(0xBFF8, 8, 0xFFFF_FFF0)
        await access(0x4000, 8, 0x1_0000_0010)
        ctx.set(clint.pins.halted, 0)
        ctx.set(clint.pins.skip_ticks, 0x1F)
        await ctx.tick()
        ctx.set(clint.pins.skip_ticks, 0)
        await ctx.tick().repeat(4)
        assert not ctx.get(clint.pins.timer_interrupt)
        await ctx.tick()
        assert ctx.get(clint.pins.timer_interrupt)
        await access(0x4004, 4, 2)
        assert not ctx.get(clint.pins.timer_interrupt)
        await access(0, 4, 0xFF)
        assert await access(0, 4) == 1


def test_the_uart_queues_sixteen_bytes_and_then_makes_software_wait(on):
    @on(Uart)
    async def _(ctx, uart, access):
        assert await access(5, 1) == 0x60
        for byte in range(16):
            await access(0, 1, byte)
        assert ctx.get(uart.busy) and not ctx.get(uart.bus.ready)
        ctx.set(uart.pins.tx.ready, 1)
        for byte in range(16):
            assert await ctx.tick().sample(uart.pins.tx.payload).until(uart.pins.tx.valid) == (
                byte,
            )
        ctx.set(uart.pins.sending, 1)
        assert await access(5, 1) == 0x20


def test_the_uart_interrupts_as_a_16550_does(on):
    @on(Uart)
    async def _(ctx, uart, access):
        ctx.set(uart.pins.tx.ready, 1)
        await access(2, 1, 1)
        assert await access(2, 1) == 0xC1
        await access(1, 1, 0b11)
        assert ctx.get(uart.interrupt)
        assert [await access(2, 1), await access(2, 1)] == [0xC2, 0xC1]
        await access(0, 1, 65)
        await ctx.tick().repeat(3)
        ctx.set(uart.pins.rx.valid, 1)
        ctx.set(uart.pins.rx.payload, 66)
        assert [await access(2, 1), await access(5, 1), await access(0, 1)] == [0xC4, 0x61, 66]
        ctx.set(uart.pins.rx.valid, 0)
        assert await access(2, 1) == 0xC2
        assert not ctx.get(uart.interrupt)


def test_the_divisor_hides_behind_the_first_two_registers(on):
    @on(Uart)
    async def _(ctx, uart, access):
        await access(3, 1, 0x83)
        await access(0, 1, 3)
        assert ctx.get(uart.pins.cycles_per_bit) == 434
        await access(1, 1, 1)
        assert ctx.get(uart.pins.cycles_per_bit) == 0x103
        await access(3, 1, 0x03)
        assert await access(1, 1) == 0 and not ctx.get(uart.busy)


def test_the_plic_orders_claims_and_waits_for_completion(on):
    @on(Plic)
    async def _(ctx, plic, access):
        claim, both = 0x20_1004, 1 << 3 | 1 << 10
        for offset, value in {4 * 3: 1, 4 * 10: 2, 0x2080: 0xFFFF_FFFF, 0x20_1000: 2}.items():
            await access(offset, 4, value)
        ctx.set(plic.pins.levels, both)
        assert [await access(0x2080, 4), await access(0x1000, 4)] == [both, both]
        assert not ctx.get(plic.pins.supervisor)
        await access(0x20_1000, 4, 1)
        assert ctx.get(plic.pins.supervisor) and not ctx.get(plic.pins.machine)
        assert await access(0x20_1000, 4) == 1  # reading its neighbour claims nothing
        assert [await access(claim, 4) for _ in range(3)] == [10, 3, 0]
        await access(0x20_0004, 4, 10)  # the machine context has not enabled it
        assert await access(0x1000, 4) == 0

        await access(4 * 10, 4, 1)
        for source in (10, 3):
            await access(claim, 4, source)
        await ctx.tick()
        assert [await access(claim, 4) for _ in range(2)] == [3, 10]


def test_gpio(on):
    @on(Gpio)
    async def _(ctx, gpio, access):
        ctx.set(gpio.pins.input, 2)
        await access(0, 4, 0xFD)
        assert (ctx.get(gpio.pins.output), await access(4, 4)) == (5, 2)
