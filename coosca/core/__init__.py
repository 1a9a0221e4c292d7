"""The core, the base classes of its bricks, and the bricks themselves."""
