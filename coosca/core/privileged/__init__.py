"""Bricks for the privileged architecture: CSRs, traps, paging and protection."""
