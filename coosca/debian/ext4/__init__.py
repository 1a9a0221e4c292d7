"""Just enough of ext4 to make a root file system and to look into one, with no root rights.

The layout is in the Linux kernel's documentation, "ext4 Data Structures and Algorithms".
"""
