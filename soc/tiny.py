"""RV32IMC in three stages, for small FPGAs."""

from coosca import core as c
from coosca.system import Clint, Finisher, Ram, SoC, Uart


class ExecuteAndWrite(c.Execute, c.MemoryAccess, c.Writeback):
    """One stage does all the work, so few registers stand between stages."""


def design(xlen: int = 32, counters: bool = True, jtag: bool = False) -> SoC:
    core = c.Core(
        xlen=xlen,
        stages=[c.Fetch(), c.Decode(), ExecuteAndWrite()],
        bricks=[
            c.ProgramCounter(),
            c.DirectFetch(),
            c.Aligner(blocks=2),
            c.Compressed(),
            c.Decoder(),
            # With nothing forwarded, the registers fit an FPGA's block RAM.
            c.RegisterFile(),
            c.Stalling(),
            c.Alu(),
            c.Shifter(),
            c.Branches(),
            c.SerialMultiplier(),
            c.SerialDivider(),
            c.LoadStore(),
            c.DirectData(),
            c.Fences(),
            c.CsrFile(slow=True),
            c.MachineMode(),
            *([c.Counters()] if counters else []),
            *(c.jtag_debugging(triggers=2) if jtag else []),
        ],
    )
    return SoC(core, devices=[Ram(), Uart(), Clint(), Finisher()])
