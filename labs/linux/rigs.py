from pathlib import Path

from coosca.errors import DesignError
from coosca.system import SoC
from coosca.teach.rigs import student

BRICKS = ("alu", "multiplier", "divider", "hazards", "predictor", "cache", "walker")


def core() -> SoC:
    if missing := [f"{name}.py" for name in BRICKS if not any(Path().glob(f"{name}.*"))]:
        raise DesignError(f"Copy {', '.join(missing)} here from your earlier labs.")
    return student("my_core", "design")()
