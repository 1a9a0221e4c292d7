"""The synthesised netlist as Verilog that the board's simulator can run."""

import shutil
from pathlib import Path

from coosca.errors import CooscaError
from coosca.synthesize.board import Board
from coosca.synthesize.build import prepare_flow
from coosca.synthesize.families import ICE40
from coosca.synthesize.programs import identity, run_yosys
from coosca.system import SoC
from coosca.tools import cached

_SCRIPT = """
read_json top.json
splitnets
opt_clean -purge
write_verilog -noattr netlist.v
write_file cells.v +/ice40/cells_sim.v
"""


def netlist_verilog(board: Board, soc: SoC, module: str) -> str:
    """The netlist that `fpga build` routes, Yosys's models of its cells, and a wrapper."""
    if board.family is not ICE40:
        raise CooscaError(
            "--netlist needs an iCE40 board: Yosys has no models of other families' block RAMs."
        )
    netlist = prepare_flow(board, soc)[0].synthesise() / "top.json"

    def build(folder: Path) -> None:
        shutil.copy(netlist, folder)
        run_yosys(folder, _SCRIPT)

    folder = cached("netlist", [netlist, _SCRIPT, identity("yosys")], build)
    platform = board.platform()
    # The netlist's pins are all inout, so none may be joined straight to an input.
    wires = {f"{platform.default_clk}_0": "clk_pin", "uart_0__rx": "rx_pin", "uart_0__tx": "tx_pin"}
    lines = ["wire clk_pin, rx_pin, tx_pin;", "assign clk_pin = clk;", "assign rx_pin = uart_rx;"]
    lines += ["assign uart_tx = tx_pin;"]
    for name, vector in (("led", "leds"), ("button", "buttons")):
        for bit, number in enumerate(board.numbers_of(name)):
            pin = wires[f"{name}_{number}"] = f"{name}_{number}"
            sign = "~" if platform.lookup(name, number).ios[0].invert else ""
            ends = (f"{vector}[{bit}]", pin) if name == "led" else (pin, f"{vector}[{bit}]")
            lines += [f"wire {pin};", f"assign {ends[0]} = {sign}{ends[1]};"]
    return "\n".join(
        [
            "`define NO_ICE40_DEFAULT_ASSIGNMENTS",
            # Verilator cannot ask whether an input is unconnected. Only registered pins care.
            (folder / "cells.v").read_text().replace("CLOCK_ENABLE === 1'bz", "1'b0"),
            (folder / "netlist.v").read_text(),
            f"module {module}(input clk, input uart_rx, input [31:0] buttons,",
            "  output uart_tx, output [31:0] leds, output retired);",
            *lines,
            f"top top({', '.join(f'.{port}__io({wire})' for port, wire in wires.items())});",
            "endmodule\n",
        ]
    )
