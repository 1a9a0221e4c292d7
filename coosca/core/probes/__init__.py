"""Bricks that a core gains in simulation only."""
