"""The core, the base classes of its bricks, and the bricks themselves."""

from coosca.core import fields
from coosca.core.banks import Bank
from coosca.core.brick import Brick
from coosca.core.core import Core
from coosca.core.debug.ecp5 import Ecp5Jtag
from coosca.core.debug.jtag import Jtag
from coosca.core.debug.mode import DebugMode
from coosca.core.debug.module import DebugModule
from coosca.core.debug.parts import jtag_debugging
from coosca.core.debug.triggers import Triggers
from coosca.core.decode.compressed import Compressed
from coosca.core.decode.decoder import Decoder
from coosca.core.decode.forwarding import Forwarding, LeanForwarding
from coosca.core.decode.hazards import HazardPolicy, Stalling
from coosca.core.decode.pairing import Pairing
from coosca.core.decode.register_file import RegisterFile
from coosca.core.decode.scoreboard import Scoreboard
from coosca.core.execute.alu import Alu
from coosca.core.execute.bitmanip import Zba, Zbb, Zbs
from coosca.core.execute.branches import Branches
from coosca.core.execute.divider import Divider, EarlyOutDivider, Radix4Divider, SerialDivider
from coosca.core.execute.multiplier import Multiplier, PipelinedMultiplier, SerialMultiplier
from coosca.core.execute.shifter import Shifter
from coosca.core.fetch.aligner import Aligner
from coosca.core.fetch.direction import DirectionPredictor, PathCounters, Tournament, TwoBitCounters
from coosca.core.fetch.pair_aligner import PairAligner
from coosca.core.fetch.port import DirectFetch, FetchPort
from coosca.core.fetch.predictor import NoPredictor, Predictor, StaticPredictor
from coosca.core.fetch.program_counter import ProgramCounter
from coosca.core.fetch.return_stack import ReturnStack
from coosca.core.fetch.target_buffer import BranchTargetBuffer
from coosca.core.floating.bricks import floating_point
from coosca.core.floating.comparer import FloatComparer
from coosca.core.floating.divider import FloatDivider
from coosca.core.floating.fields import FLOATS, SINGLE_FLOATS
from coosca.core.floating.load_store import FloatLoadStore
from coosca.core.floating.mover import FloatMover
from coosca.core.floating.multiply_add import FloatMultiplyAdd
from coosca.core.floating.status import FloatStatus
from coosca.core.floating.to_integer import FloatToInteger
from coosca.core.halting import Halting
from coosca.core.memory.atomics import Atomics
from coosca.core.memory.cache_blocks import CacheBlocks
from coosca.core.memory.coherent_dma import CoherentDma
from coosca.core.memory.coherent_fetch import CoherentFetch
from coosca.core.memory.data_cache import DataCache
from coosca.core.memory.fences import Fences
from coosca.core.memory.instruction_cache import InstructionCache
from coosca.core.memory.instruction_prefetcher import InstructionPrefetcher
from coosca.core.memory.load_store import LoadStore
from coosca.core.memory.non_blocking.cache import NonBlockingDataCache
from coosca.core.memory.non_blocking.late_loads import LateLoads
from coosca.core.memory.non_blocking.prefetcher import StridePrefetcher
from coosca.core.memory.non_blocking.store_buffer import StoreBuffer
from coosca.core.memory.port import DataPort, DirectData
from coosca.core.memory.replacement import PseudoLru, RandomReplacement, Replacement, RoundRobin
from coosca.core.memory.unit import MemoryUnit
from coosca.core.mmu.accessed_dirty import AccessedDirtyUpdate
from coosca.core.mmu.sv39 import Sv39
from coosca.core.mmu.walker import PageWalker, Walker
from coosca.core.privileged.counters import Counters
from coosca.core.privileged.csr_file import CsrFile
from coosca.core.privileged.machine import MachineMode
from coosca.core.privileged.pmp import Pmp
from coosca.core.privileged.supervisor import SupervisorMode
from coosca.core.privileged.supervisor_timer import SupervisorTimer
from coosca.core.privileged.user import UserMode
from coosca.core.ranks import Rank
from coosca.core.stages import Align, Commit, Decode, Execute, Fetch, MemoryAccess, Writeback
from coosca.core.unit import Unit
from coosca.core.unit_bench import UnitBench

__all__ = [
    "FLOATS",
    "SINGLE_FLOATS",
    "AccessedDirtyUpdate",
    "Align",
    "Aligner",
    "Alu",
    "Atomics",
    "Bank",
    "BranchTargetBuffer",
    "Branches",
    "Brick",
    "CacheBlocks",
    "CoherentDma",
    "CoherentFetch",
    "Commit",
    "Compressed",
    "Core",
    "Counters",
    "CsrFile",
    "DataCache",
    "DataPort",
    "DebugMode",
    "DebugModule",
    "Decode",
    "Decoder",
    "DirectData",
    "DirectFetch",
    "DirectionPredictor",
    "Divider",
    "EarlyOutDivider",
    "Ecp5Jtag",
    "Execute",
    "Fences",
    "Fetch",
    "FetchPort",
    "FloatComparer",
    "FloatDivider",
    "FloatLoadStore",
    "FloatMover",
    "FloatMultiplyAdd",
    "FloatStatus",
    "FloatToInteger",
    "Forwarding",
    "Halting",
    "HazardPolicy",
    "InstructionCache",
    "InstructionPrefetcher",
    "Jtag",
    "LateLoads",
    "LeanForwarding",
    "LoadStore",
    "MachineMode",
    "MemoryAccess",
    "MemoryUnit",
    "Multiplier",
    "NoPredictor",
    "NonBlockingDataCache",
    "PageWalker",
    "PairAligner",
    "Pairing",
    "PathCounters",
    "PipelinedMultiplier",
    "Pmp",
    "Predictor",
    "ProgramCounter",
    "PseudoLru",
    "Radix4Divider",
    "RandomReplacement",
    "Rank",
    "RegisterFile",
    "Replacement",
    "ReturnStack",
    "RoundRobin",
    "Scoreboard",
    "SerialDivider",
    "SerialMultiplier",
    "Shifter",
    "Stalling",
    "StaticPredictor",
    "StoreBuffer",
    "StridePrefetcher",
    "SupervisorMode",
    "SupervisorTimer",
    "Sv39",
    "Tournament",
    "Triggers",
    "TwoBitCounters",
    "Unit",
    "UnitBench",
    "UserMode",
    "Walker",
    "Writeback",
    "Zba",
    "Zbb",
    "Zbs",
    "fields",
    "floating_point",
    "jtag_debugging",
]
