"""riscof's plugin for the core, and for Spike as well. It runs in riscof's own environment.

It passes each list of tests to the coosca that started riscof, which has the compiler, the model
and the pool of jobs, and waits until the signatures have been written.
"""

import json
import sys
from pathlib import Path
from typing import Any

from riscof.pluginTemplate import pluginTemplate

REQUEST = "coosca-request "


class coosca(pluginTemplate):  # riscof finds the class by the plugin's name.
    __version__ = "1"

    def __init__(self, *, name: str, config: dict[str, str], config_dir: str) -> None:
        self.role = name
        self.__model__ = "coosca" if name == "DUT" else "Spike"
        super().__init__(name=name)
        self.isa_spec = str(Path(config_dir, config["ispec"]))
        self.platform_spec = str(Path(config_dir, config["pspec"]))

    def initialise(self, suite: str, work_dir: str, env: str) -> None:
        """Nothing to do: coosca knows where the suite is."""

    def build(self, isa_yaml: str, platform_yaml: str) -> None:
        """Nothing to do: coosca has built the model."""

    def runTests(self, tests: dict[str, dict[str, Any]]) -> None:
        listed = [
            {
                "path": test["test_path"],
                "isa": test["isa"],
                "macros": list(test["macros"]),
                "signature": str(Path(test["work_dir"], f"{self.name[:-1]}.signature")),
            }
            for test in tests.values()
        ]
        print(f"\n{REQUEST}{json.dumps({'role': self.role, 'tests': listed})}", flush=True)
        if not sys.stdin.readline():
            sys.exit(1)
