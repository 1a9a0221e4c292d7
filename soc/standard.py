"""The default design: RV64IMAC with supervisor mode, paging, caches and prediction. Runs Linux."""

from typing import Literal

from coosca import core as c
from coosca.system import Clint, Finisher, Plic, Ram, SoC, Uart

POLICIES = {"random": c.RandomReplacement, "round_robin": c.RoundRobin, "lru": c.PseudoLru}


def design(
    cache_size: int = 16 << 10,
    cache_ways: int = 4,
    cache_line: int = 64,
    replacement: Literal["random", "round_robin", "lru"] = "random",
    tlb_entries: int = 32,
    pmp_entries: int = 8,
    supervisor: bool = True,
    sv39: bool | None = None,
    accessed_dirty: bool = False,
    bitmanip: bool = False,
    ram_size: int = 128 << 20,
    memory_latency: int = 20,
    xlen: int = 64,
    jtag: bool = False,
    non_blocking: bool = False,
    instruction_prefetch: bool = False,
    branch_targets: int = 1024,
    tournament: bool = False,
    fast_divider: bool = False,
) -> SoC:
    """Sv39 is paging for 64 bits, so unless `sv39` is set, only a core of 64 bits has it."""

    def cache(kind: type[c.InstructionCache | c.DataCache]) -> c.Brick:
        policy = POLICIES[replacement]()
        return kind(size=cache_size, ways=cache_ways, line=cache_line, replacement=policy)

    bricks = [
        # Fetch and align
        c.ProgramCounter(),
        cache(c.InstructionCache),
        c.BranchTargetBuffer(entries=branch_targets),
        c.Tournament() if tournament else c.PathCounters(),
        c.ReturnStack(),
        c.Aligner(),
        c.Compressed(),
        # Decode
        c.Decoder(),
        c.RegisterFile(),
        c.LeanForwarding(),
        # Execute. The late copies let an instruction use a load's result without waiting.
        c.Alu(late=c.MemoryAccess),
        c.Branches(late=c.MemoryAccess),
        c.Shifter(),
        c.PipelinedMultiplier(),
        c.Radix4Divider() if fast_divider else c.EarlyOutDivider(),
        # Memory access
        c.LoadStore(),
        cache(c.NonBlockingDataCache if non_blocking else c.DataCache),
        # Commit
        c.Atomics(),
        c.Fences(),
        c.CsrFile(slow=True),
        c.Counters(events=2),
        c.MachineMode(),
        c.UserMode(),
    ]
    if non_blocking:
        bricks += [c.StoreBuffer(), c.LateLoads(), c.StridePrefetcher(), c.Scoreboard()]
    if instruction_prefetch:
        bricks += [c.InstructionPrefetcher()]
    if supervisor:
        bricks += [c.SupervisorMode()]
    if sv39 or (sv39 is None and xlen == 64):
        bricks += [
            c.Sv39(instruction_entries=tlb_entries, data_entries=tlb_entries),
            c.PageWalker(),
        ]
    if accessed_dirty:
        bricks += [c.AccessedDirtyUpdate()]
    if pmp_entries:
        bricks += [c.Pmp(entries=pmp_entries)]
    if bitmanip:
        bricks += [c.Zba(), c.Zbb(), c.Zbs()]
    if jtag:
        bricks += c.jtag_debugging()

    core = c.Core(
        xlen=xlen,
        stages=[c.Fetch(), c.Align(), c.Decode(), c.Execute(), c.MemoryAccess(), c.Writeback()],
        commit=c.Writeback,
        bricks=bricks,
    )
    ram = Ram(size=ram_size, latency=memory_latency)
    return SoC(core, devices=[ram, Uart(), Clint(), Plic(), Finisher()])
