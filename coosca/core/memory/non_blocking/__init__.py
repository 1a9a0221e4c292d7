"""A data cache that goes on working while it waits for memory, and the bricks that use that."""
