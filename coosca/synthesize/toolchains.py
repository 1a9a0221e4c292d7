"""The open tools for each family of FPGA: their commands, and the names of their cells."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from coosca.boards import families
from coosca.synthesize.multipliers import NARROW_MULTIPLIERS
from coosca.synthesize.report import Area


@dataclass(frozen=True)
class Toolchain:
    synthesis: str
    """The Yosys command. `{top}` stands for the name of the top module."""
    cells: Mapping[str, Area]
    """What each of Yosys's cells costs, by a pattern for its type."""
    placed: Mapping[str, str]
    """The field of `Area` that each of nextpnr's resources counts towards."""
    nextpnr: str | None = None
    """None where only the vendor's tools can route."""
    packer: str = ""
    layout: str = ""
    """The file that nextpnr writes, and the packer turns into a bitstream."""
    spread_above: float = math.inf
    """A design of more LUTs is spread over the chip. A smaller one is faster tightly placed."""
    maps: Mapping[str, str] = field(default_factory=dict)
    """The files that `synthesis` gives to `techmap`."""

    def area(self, counts: Mapping[str, int]) -> Area:
        total = Area()
        for kind, count in counts.items():
            for pattern, cost in self.cells.items():
                if re.fullmatch(pattern, kind):
                    total += cost * count
        return total

    def route_options(self, platform: Any) -> list[str]:
        raise NotImplementedError

    def pack_options(self, platform: Any, bitstream: str) -> list[str]:
        raise NotImplementedError


class Ecp5(Toolchain):
    def route_options(self, platform: Any) -> list[str]:
        device = platform._nextpnr_device_options[platform.device]
        package = platform._nextpnr_package_options[platform.package].upper()
        files = ["--lpf", "top.lpf", "--textcfg", self.layout]
        return [device, "--package", package, "--speed", platform.speed, *files]

    def pack_options(self, platform: Any, bitstream: str) -> list[str]:
        return ["--compress", "--input", self.layout, "--bit", bitstream]


class Ice40(Toolchain):
    def route_options(self, platform: Any) -> list[str]:
        device = platform._nextpnr_device_options[platform.device]
        suffix = platform._nextpnr_package_options.get(platform.device, "")
        files = ["--pcf", "top.pcf", "--asc", self.layout]
        return [device, "--package", platform.package.lower() + suffix, *files]

    def pack_options(self, platform: Any, bitstream: str) -> list[str]:
        return [self.layout, bitstream]


class Gowin(Toolchain):
    def route_options(self, platform: Any) -> list[str]:
        options = ["--vopt", f"family={platform._chipdb_device}", "--vopt", "cst=top.cst"]
        return ["--device", platform.part, *options, "--write", self.layout]

    def pack_options(self, platform: Any, bitstream: str) -> list[str]:
        return ["-d", platform._chipdb_device, "-o", bitstream, self.layout]


_LUT, _FLIP_FLOP, _RAM, _DSP = Area(luts=1), Area(flip_flops=1), Area(block_rams=1), Area(dsps=1)

ECP5 = Ecp5(
    # Wide LUTs repeat their inputs, and so crowd the wires of a large design.
    "techmap -map narrow_map.v t:$mul; synth_ecp5 -top {top} -nowidelut",
    maps={"narrow_map.v": NARROW_MULTIPLIERS},
    cells={
        "LUT4": _LUT,
        "CCU2C": _LUT * 2,
        "TRELLIS_DPR16X4": _LUT * 6,
        "TRELLIS_FF": _FLIP_FLOP,
        "DP16KD|PDPW16KD": _RAM,
        "MULT18X18D": _DSP,
    },
    placed={
        "TRELLIS_COMB": "luts",
        "TRELLIS_FF": "flip_flops",
        "DP16KD": "block_rams",
        "MULT18X18D": "dsps",
    },
    nextpnr="nextpnr-ecp5",
    packer="ecppack",
    layout="top.config",
    spread_above=18_000,
)
# The tools' defaults, unlike a board's build, as other cores' figures are measured with those.
# Only a core that the default placer would leave too crowded to route is spread.
PLAIN_ECP5 = replace(ECP5, synthesis="synth_ecp5 -top {top}", maps={}, spread_above=20_000)
ICE40 = Ice40(
    "synth_ice40 -top {top} -dsp",
    cells={"SB_LUT4": _LUT, "SB_DFF.*": _FLIP_FLOP, "SB_(SP)?RAM.*": _RAM, "SB_MAC16": _DSP},
    placed={
        "ICESTORM_LC": "luts",
        "ICESTORM_RAM": "block_rams",
        "ICESTORM_SPRAM": "block_rams",
        "ICESTORM_DSP": "dsps",
    },
    nextpnr="nextpnr-ice40",
    packer="icepack",
    layout="top.asc",
)
GOWIN = Gowin(
    # Wide LUTs take far more room here than they save time.
    "synth_gowin -top {top} -nowidelut",
    cells={
        r"LUT\d|ALU": _LUT,
        "RAM16SDP4": _LUT * 6,
        "DFF.*": _FLIP_FLOP,
        "(SP|DP|SDP|pROM)(X9)?B?": _RAM,
        "MULT.*": _DSP,
    },
    placed={"LUT4": "luts", "DFF": "flip_flops", "BSRAM": "block_rams"},
    nextpnr="nextpnr-himbaechel-gowin",
    packer="gowin_pack",
    layout="routed.json",
)
XILINX = Toolchain(
    "synth_xilinx -top {top} -flatten",
    cells={
        r"LUT\d|SRL.*": _LUT,
        "RAM(32|64)M": _LUT * 4,
        r"RAM\d+X1D": _LUT * 2,
        "FD.E(_1)?": _FLIP_FLOP,
        "RAMB18E1": _RAM,
        "RAMB36E1": _RAM * 2,
        "DSP48E1": _DSP,
    },
    placed={},
)
XILINX_CHIPS = {  # Block RAMs are counted in halves of 18 Kibit.
    "xc7a35t": Area(20_800, 41_600, 100, 90),
    "xc7a100t": Area(63_400, 126_800, 270, 240),
    "xc7z010": Area(17_600, 35_200, 120, 80),
    "xc7z020": Area(53_200, 106_400, 280, 220),
}


TOOLCHAINS = {
    families.ECP5: ECP5,
    families.ICE40: ICE40,
    families.GOWIN: GOWIN,
    families.XILINX: XILINX,
}
