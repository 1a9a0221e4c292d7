"""Debugging over JTAG, to version 0.13.2 of the RISC-V debug specification (docs/jtag.md)."""
