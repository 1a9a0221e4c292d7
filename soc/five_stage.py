"""The textbook pipeline: RV64IMAC in machine mode, with single-cycle memories.

It runs one instruction a cycle. Using a load's result at once costs one bubble, and a taken
branch costs two.
"""

from typing import Literal

from coosca import core as c
from coosca.system import Clint, Finisher, Ram, SoC, Uart


def design(
    xlen: int = 64,
    forwarding: bool = True,
    predictor: Literal["none", "static", "btb"] = "none",
    multiplier: Literal["pipelined", "serial"] = "pipelined",
    divider: Literal["serial", "early_out"] = "serial",
) -> SoC:
    predictors: dict[str, list[c.Brick]] = {
        "none": [c.NoPredictor()],
        "static": [c.StaticPredictor()],
        "btb": [c.BranchTargetBuffer(), c.TwoBitCounters(), c.ReturnStack()],
    }
    core = c.Core(
        xlen=xlen,
        stages=[c.Fetch(), c.Decode(), c.Execute(), c.MemoryAccess(), c.Writeback()],
        bricks=[
            # Fetch
            c.ProgramCounter(),
            c.DirectFetch(),
            c.Compressed(),
            *predictors[predictor],
            # Decode
            c.Decoder(),
            c.RegisterFile(),
            c.Forwarding() if forwarding else c.Stalling(),
            # Execute
            c.Alu(),
            c.Shifter(),
            c.Branches(),
            c.PipelinedMultiplier() if multiplier == "pipelined" else c.SerialMultiplier(),
            c.SerialDivider() if divider == "serial" else c.EarlyOutDivider(),
            # Memory access
            c.LoadStore(),
            c.DirectData(),
            c.Atomics(),
            c.Fences(),
            c.CsrFile(),
            c.MachineMode(),
            c.Counters(),
        ],
    )
    return SoC(core, devices=[Ram(dual_port=True), Uart(), Clint(), Finisher()])
