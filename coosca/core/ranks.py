"""Who wins when bricks want different things for one instruction. The lowest rank does."""

from enum import IntEnum

from coosca.isa import Cause

RANKS_CLASH = "ranks clash"
"""The event by which a simulation notes that two bricks want different things with one rank."""


class Rank(IntEnum):
    """The ranks of redirects and amendments. A brick that gives none has `DEFAULT`."""

    HOST = -10
    """A debugger overrides everything."""
    RETRY_PAIR = -6
    """A retry drops both lanes, so it starts again from the older instruction."""
    RETRY = -5
    """The instruction must start again, so nothing that was worked out for it counts."""
    TRAP = -4
    DEFAULT = 0
    COMMITTED = 1
    """A return from a trap, or fetching again what follows the instruction."""
    MISPREDICTED = 2
    PREDICTED = 3


class TrapRank(IntEnum):
    """The order of the privileged specification's table of exception priority."""

    MACHINE_INTERRUPT = -3
    SUPERVISOR_INTERRUPT = -2
    TRIGGER = -1
    FETCH = 0
    ILLEGAL = 1
    OTHER = 2
    MISALIGNED = 3
    PAGE = 4
    ACCESS = 5

    @classmethod
    def of(cls, cause: Cause) -> "TrapRank":
        return {
            Cause.FETCH_PAGE_FAULT: cls.FETCH,
            Cause.FETCH_ACCESS_FAULT: cls.FETCH,
            Cause.ILLEGAL_INSTRUCTION: cls.ILLEGAL,
            Cause.MISALIGNED_LOAD: cls.MISALIGNED,
            Cause.MISALIGNED_STORE: cls.MISALIGNED,
            Cause.LOAD_PAGE_FAULT: cls.PAGE,
            Cause.STORE_PAGE_FAULT: cls.PAGE,
            Cause.LOAD_ACCESS_FAULT: cls.ACCESS,
            Cause.STORE_ACCESS_FAULT: cls.ACCESS,
        }.get(cause, cls.OTHER)


class FetchRank(IntEnum):
    """The order in which a fetch goes wrong. What follows a failed step means nothing."""

    UNTRANSLATED = -1
    TRANSLATION = 0
    ACCESS = 1
    CACHE_MISS = 2
