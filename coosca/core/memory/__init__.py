"""Bricks that load and store, and the caches."""
