OUTPUT_ARCH(riscv)
ENTRY(_start)

MEMORY {
{{memories}}
}

SECTIONS {
{{other_rams}}    .text : {
        KEEP(*(.text.start))
        *(.text .text.*)
    } > {{code}}
    .rodata : ALIGN(8) {
        *(.rodata .rodata.* .srodata .srodata.*)
        . = ALIGN(8);
        __init_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
        KEEP(*(.init_array))
        __init_array_end = .;
        . = ALIGN(16);
    } > {{code}}
    .data : ALIGN(16) {
        __data_start = .;
        *(.data .data.*)
        PROVIDE(__global_pointer$ = . + 0x800);
        *(.sdata .sdata.* .got .got.*)
        . = ALIGN(16);
        /* With one thread, thread-local variables such as errno need no copy. */
        __tls_base = .;
    } > {{ram}} AT > {{code}}
    .tdata : { *(.tdata .tdata.*) } > {{ram}} AT > {{code}}
    .tbss : { *(.tbss .tbss.*) } > {{ram}}
    __data_source = LOADADDR(.data);
    __data_end = __tls_base + SIZEOF(.tdata);
    .bss (NOLOAD) : {
        . += SIZEOF(.tbss) + ALIGNOF(.tbss);
        *(.sbss .sbss.* .scommon .bss .bss.* COMMON)
        . = ALIGN(16);
        __bss_end = .;
    } > {{ram}}
    PROVIDE(_end = __bss_end);
    PROVIDE(__stack = {{stack}});
    /DISCARD/ : { *(.note .note.* .eh_frame .eh_frame_hdr) }
}
