"""The F and D extensions: the floating-point registers, and the bricks that work on them."""
