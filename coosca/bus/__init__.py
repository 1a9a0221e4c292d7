"""The on-chip bus, its arbiter and decoder, and the bridge to AXI4."""
