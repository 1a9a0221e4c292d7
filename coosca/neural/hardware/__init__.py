"""The accelerator's hardware. docs/edge.md has a picture of it."""
