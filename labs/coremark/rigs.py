from typing import Any

from coosca.teach.cpu.computer import student_cpu
from coosca.teach.cpu.kinds import WITH_TRAPS


def cpu() -> Any:
    return student_cpu(WITH_TRAPS)
