from typing import Any

from coosca.teach.cpu.computer import student_cpu
from coosca.teach.cpu.kinds import PIPELINE


def cpu() -> Any:
    return student_cpu(PIPELINE)
