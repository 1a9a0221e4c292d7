"""The macros that a core's Verilog is read with."""

import re
from collections.abc import Mapping, Sequence

from coosca.errors import DesignError
from coosca.netlist.sources import Source

Defines = Sequence[str] | Mapping[str, object]

FORMAL_MACROS = (
    *("RVFI_OUTPUTS", "RVFI_WIRES", "RVFI_CONN"),
    *("RISCV_FORMAL_NRET", "RISCV_FORMAL_XLEN", "RISCV_FORMAL_ILEN"),
)
"""Cores that were made for riscv-formal use these, and leave it to that tool to define them."""


def macros_for(sources: Sequence[Source], defines: Defines, xlen: int) -> tuple[Source, ...]:
    """What must be read before `sources`, if anything must."""
    values: dict[str, object]
    values = dict(defines) if isinstance(defines, Mapping) else dict.fromkeys(defines, "")
    for name in values:
        if not re.fullmatch(r"[A-Za-z_]\w*", name):
            raise DesignError(f'{name!r} is no macro\'s name. For a value, write {{"WIDTH": 8}}.')
    code = "".join(source.text for source in sources)
    for name, text in _formal_macros(xlen).items():
        if f"`{name}" in code:  # A source that defines it for itself comes later, and so wins.
            values.setdefault(name, text)
    lines = "".join(f"`define {name} {value}\n" for name, value in values.items())
    return (Source("coosca_defines.v", lines, ()),) if lines else ()


def _formal_macros(xlen: int) -> dict[str, object]:
    groups = {
        "valid trap halt intr": 1,
        "mode ixl": 2,
        "rs1_addr rs2_addr rd_addr": 5,
        "insn": 32,
        "order": 64,
        "rs1_rdata rs2_rdata rd_wdata pc_rdata pc_wdata mem_addr mem_rdata mem_wdata": xlen,
        "mem_rmask mem_wmask": xlen // 8,
    }
    widths = {f"rvfi_{name}": width for names, width in groups.items() for name in names.split()}
    wires = [f"logic [{width - 1}:0] {name}" for name, width in widths.items()]
    texts = (
        ", ".join(f"output {wire}" for wire in wires),
        " ".join(f"{wire};" for wire in wires),
        ", ".join(f".{name}({name})" for name in widths),
    )
    return dict(zip(FORMAL_MACROS, (*texts, 1, xlen, 32), strict=True))
