"""Bricks that choose the next address and fetch from it."""
