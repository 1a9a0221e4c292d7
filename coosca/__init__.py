"""coosca: snap bricks together into a RISC-V core, and run it."""
