"""The named stages. A brick says where it works by naming one of these classes.

One stage can play several parts: `class ExecuteAndWrite(Execute, MemoryAccess, Writeback)`.
"""

from coosca.pipeline import Stage


class Fetch(Stage):
    """Reads memory at the program counter."""


class Align(Stage):
    """Cuts fetched blocks into instructions."""


class Decode(Stage):
    """Works out what the instruction is, and reads its registers."""


class Execute(Stage):
    """Computes results and addresses, and decides branches."""


class MemoryAccess(Stage):
    """Loads and stores."""


class Writeback(Stage):
    """Writes the result to its register."""


class Commit(Stage):
    """Stands for the stage that a core names as its `commit`, where traps are taken.

    Before it, any instruction may yet be flushed. So a brick changes its state only here.
    """
