/* The command line gives RAM_BASE. */
ENTRY(_start)
SECTIONS {
    . = RAM_BASE;
    .text.boot : { *(.text.boot) }
    .text ALIGN(4096) : { *(.text.init) *(.text .text.*) }
    .tohost ALIGN(4096) : { *(.tohost) }
    .data ALIGN(4096) : { *(.data .data.* .rodata .rodata.*) }
    .bss : { *(.bss .bss.*) }
    _end = .;
}
