"""1BitSquared's iCEBreaker, with the LEDs and buttons of its break-off Pmod.

A design's JTAG port is on Pmod 1A.
"""

from amaranth.build import Attrs
from amaranth_boards.icebreaker import ICEBreakerPlatform

from coosca.synthesize import Board, Ice40Spram, jtag_resource


class Platform(ICEBreakerPlatform):
    resources = [
        *ICEBreakerPlatform.resources,
        *ICEBreakerPlatform.break_off_pmod,
        jtag_resource("1 2 3 4", conn=("pmod", 0), attrs=Attrs(IO_STANDARD="SB_LVCMOS")),
    ]


def board() -> Board:
    # Half the oscillator's 12 MHz, which `tiny` reaches on this chip with only some seeds.
    return Board(
        Platform,
        Ice40Spram(),
        clock_hz=6_000_000,
        design="tiny",
        programmer="ice40_generic",
        reset_button=("button", 0),  # the only one that stays when the Pmod is broken off
    )
