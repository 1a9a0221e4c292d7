"""Units: the bricks that compute."""
