"""The SoC, its devices and device tree; loading a design file."""
