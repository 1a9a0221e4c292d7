"""Lends a sandbox Yosys, which reads students' Verilog."""

import os
from typing import Any

from coosca.sandbox.runner import software_in
from coosca.tools import require_tool, tools_root


def lend_yosys() -> dict[str, Any]:
    """The `tools` and `environment` for `Sandbox.run`. It installs Yosys if need be."""
    yosys = require_tool("yosys")
    folders = software_in(yosys.path.resolve().parents[1])
    path = os.environ.get("PATH", os.defpath)
    return {
        "tools": [yosys.prefix] if yosys.prefix else [yosys.path.parent, *folders],
        "environment": {"COOSCA_TOOLS": str(tools_root()), "PATH": path},
    }
