"""Debian 13 for riscv64, from its own packages. docs/debian.md describes it."""

from coosca.debian.boot import DebianBoot, debian_boot

__all__ = ["DebianBoot", "debian_boot"]
