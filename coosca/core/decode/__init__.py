"""Bricks that work out what an instruction is, and find its operands."""
