/* boot_helper(a0, a1, a2, address) enters a program that the BIOS has loaded. */
    .text
    .globl boot_helper
boot_helper:
    {{flush_instructions}}
    jr a3
