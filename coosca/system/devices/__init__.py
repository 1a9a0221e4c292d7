"""The standard devices. Their addresses are those of QEMU's virt board."""
