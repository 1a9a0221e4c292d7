"""The Verilog modules that stand for memories. A chip's maker may replace each with a macro."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from amaranth.utils import ceil_log2

SMALLEST_SRAM_BITS = 1024


@dataclass(frozen=True)
class MemoryModule:
    """A shape of memory. All the memories of one shape are instances of one module."""

    prefix: str
    depth: int
    width: int
    clocked_reads: tuple[bool, ...]
    """For each read port, whether it has a clock."""
    write_lanes: tuple[int, ...]
    """For each write port, how many equal parts of a row it can write separately."""
    reads_old_data: bool
    """The design needs a clocked read of a row that is being written to give its old value."""
    one_write_clock: bool = True

    @property
    def bits(self) -> int:
        return self.depth * self.width

    @property
    def is_sram(self) -> bool:
        """A smaller memory, or one that is read without a clock, is best made of flip-flops."""
        return self.bits >= SMALLEST_SRAM_BITS and all(self.clocked_reads)

    @property
    def name(self) -> str:
        reads = [
            f"{len(group)}{letter}"
            for letter, clocked in (("r", True), ("a", False))
            if (group := [each for each in self.clocked_reads if each == clocked])
        ]
        words = ["sram" if self.is_sram else "rows", f"{self.depth}x{self.width}"]
        words.append(f"{''.join(reads)}{len(self.write_lanes)}w")
        words += [f"m{lanes}" for lanes in self.write_lanes if max(self.write_lanes) > 1]
        words += ["old"] * self.reads_old_data + ["clocks"] * (not self.one_write_clock)
        return f"{self.prefix}__{'_'.join(words)}"

    @property
    def ports(self) -> list[tuple[str, str, int]]:
        """The direction, the name and the width of each."""
        address, ports = address_bits(self.depth), []
        for n, lanes in enumerate(self.write_lanes):
            widths = {"clk": 1, "en": 1, "addr": address, "data": self.width}
            widths |= {"mask": lanes} if lanes > 1 else {}
            ports += [("input", f"w{n}_{name}", width) for name, width in widths.items()]
        for n, clocked in enumerate(self.clocked_reads):
            ports += [("input", f"r{n}_{name}", 1) for name in ("clk", "en") if clocked]
            ports += [("input", f"r{n}_addr", address), ("output", f"r{n}_data", self.width)]
        return ports

    def verilog(self) -> str:
        lines = [f"`ifndef OWN_{self.name}", _header(self.name, self.ports)]
        rows = f"  reg [{self.width - 1}:0] rows [0:{max(self.depth, 2) - 1}];"
        writes = [list(self._writes(n, lanes)) for n, lanes in enumerate(self.write_lanes)]
        if self.one_write_clock:  # In one block, the later port wins.
            lines += [rows]
            writes = [[line for port in writes for line in port]]
        else:
            lines += ["  /* verilator lint_off MULTIDRIVEN */", rows]
            lines += ["  /* verilator lint_on MULTIDRIVEN */"]
        for n, statements in enumerate(writes):
            lines += [f"  always @(posedge w{n}_clk) begin", *statements, "  end"]
        for n, clocked in enumerate(self.clocked_reads):
            row = f"rows[r{n}_addr]"
            if clocked:
                lines += [f"  reg [{self.width - 1}:0] r{n}_row;"]
                lines += [f"  always @(posedge r{n}_clk) if (r{n}_en) r{n}_row <= {row};"]
            lines += [f"  assign r{n}_data = {f'r{n}_row' if clocked else row};"]
        return "\n".join([*lines, "endmodule", "`endif", ""])

    def _writes(self, n: int, lanes: int) -> Iterator[str]:
        step = self.width // lanes
        for lane in range(lanes):
            bits = f"[{step * lane + step - 1}:{step * lane}]" if lanes > 1 else ""
            chosen = f" && w{n}_mask[{lane}]" if lanes > 1 else ""
            yield f"    if (w{n}_en{chosen}) rows[w{n}_addr]{bits} <= w{n}_data{bits};"


def address_bits(depth: int) -> int:
    return max(ceil_log2(depth), 1)


def rom_verilog(name: str, width: int, rows: Sequence[int]) -> str:
    """Logic that gives the row `addr` as `data`."""
    bits, usual = address_bits(len(rows)), Counter(rows).most_common(1)[0][0]
    cases = [
        f"{bits}'h{n:x}: row = {width}'h{row:x};" for n, row in enumerate(rows) if row != usual
    ]
    lines = [
        _header(name, [("input", "addr", bits), ("output", "data", width)]),
        f"  function [{width - 1}:0] row(input [{bits - 1}:0] number);",
        "    case (number)",
        *(f"      {case}" for case in [*cases, f"default: row = {width}'h{usual:x};"]),
        "    endcase",
        "  endfunction",
        "  assign data = row(addr);",
    ]
    return "\n".join([*lines, "endmodule", ""])


def _header(name: str, ports: Sequence[tuple[str, str, int]]) -> str:
    lines = (f"  {flow} wire {f'[{bits - 1}:0] ' * (bits > 1)}{port}" for flow, port, bits in ports)
    return f"module {name} (\n" + ",\n".join(lines) + "\n);"
