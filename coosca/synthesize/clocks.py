"""Makes the SoC's clock from the board's oscillator."""

from typing import Any

from amaranth import ClockDomain, Const, Instance, Module, Signal, Value
from amaranth.lib import io

from coosca.errors import CooscaError
from coosca.synthesize.families import ECP5, XILINX, family_of


def make_clock(m: Module, platform: Any, clock: Signal, hertz: int) -> Value:
    """Drive `clock`, and give whether it is steady."""
    pin = io.Buffer("i", platform.request(platform.default_clk, dir="-"))
    m.submodules.oscillator = pin
    source = round(platform.default_clk_frequency)
    if hertz == source:
        m.d.comb += clock.eq(pin.i)
        return Const(1)
    family = family_of(platform)
    make = _ecp5_pll if family is ECP5 else _xilinx_pll if family is XILINX else _divider
    return make(m, pin.i, source, clock, hertz)


def _choose(settings: dict[float, Any], source: int, hertz: int) -> Any:
    if hertz not in settings:
        nearest = sorted(sorted(settings, key=lambda rate: abs(rate - hertz))[:3])
        raise CooscaError(
            f"The board cannot make {hertz / 1e6:g} MHz from its {source / 1e6:g} MHz. The "
            f"nearest clocks are {', '.join(f'{rate / 1e6:g}' for rate in nearest)} MHz."
        )
    return settings[hertz]


def _ecp5_pll(m: Module, oscillator: Signal, source: int, clock: Signal, hertz: int) -> Value:
    # The phase detector needs 3.125 MHz or more, and the oscillator works best near 600 MHz.
    settings = {
        source * feedback / reference: (reference, feedback)
        for reference in range(source // 3_125_000, 0, -1)
        for feedback in range(1, 81)
        if 5e6 <= source * feedback / reference <= 250e6
    }
    reference, feedback = _choose(settings, source, hertz)
    output = round(600e6 / hertz)
    locked = Signal()
    unused = ("RST", "STDBY", "PHASESEL0", "PHASESEL1", "PLLWAKESYNC", "ENCLKOP")
    m.submodules.pll = Instance(
        "EHXPLLL",
        a_FREQUENCY_PIN_CLKI=f"{source / 1e6:g}",
        a_FREQUENCY_PIN_CLKOP=f"{hertz / 1e6:g}",
        a_ICP_CURRENT="12",
        a_LPF_RESISTOR="8",
        a_MFG_ENABLE_FILTEROPAMP="1",
        a_MFG_GMCREF_SEL="2",
        p_CLKI_DIV=reference,
        p_CLKFB_DIV=feedback,
        p_CLKOP_DIV=output,
        p_CLKOP_CPHASE=output // 2,
        p_CLKOP_ENABLE="ENABLED",
        p_FEEDBK_PATH="CLKOP",
        i_CLKI=oscillator,
        i_CLKFB=clock,
        o_CLKOP=clock,
        o_LOCK=locked,
        **{f"i_{name}": Const(0) for name in unused},
    )
    return locked


def _xilinx_pll(m: Module, oscillator: Signal, source: int, clock: Signal, hertz: int) -> Value:
    settings = {
        source * multiplier / divider: (multiplier, divider)
        for multiplier in range(2, 65)
        for divider in range(1, 129)
        if 800e6 <= source * multiplier <= 1600e6
    }
    multiplier, divider = _choose(settings, source, hertz)
    locked, feedback, unbuffered = Signal(), Signal(), Signal()
    m.submodules.pll = Instance(
        "PLLE2_BASE",
        p_CLKIN1_PERIOD=1e9 / source,
        p_CLKFBOUT_MULT=multiplier,
        p_CLKOUT0_DIVIDE=divider,
        i_CLKIN1=oscillator,
        i_CLKFBIN=feedback,
        i_RST=Const(0),
        i_PWRDWN=Const(0),
        o_CLKFBOUT=feedback,
        o_CLKOUT0=unbuffered,
        o_LOCKED=locked,
    )
    m.submodules.clock_buffer = Instance("BUFG", i_I=unbuffered, o_O=clock)
    return locked


def _divider(m: Module, oscillator: Signal, source: int, clock: Signal, hertz: int) -> Value:
    halvings = _choose({source / 2**count: count for count in range(4)}, source, hertz)
    m.domains.oscillator = domain = ClockDomain(reset_less=True)
    phase = Signal(halvings)
    m.d.oscillator += phase.eq(phase + 1)
    m.d.comb += [domain.clk.eq(oscillator), clock.eq(phase[-1])]
    return Const(1)
