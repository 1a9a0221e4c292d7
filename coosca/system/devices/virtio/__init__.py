"""A disk, to the Virtual I/O Device specification 1.2, which the section numbers refer to."""
