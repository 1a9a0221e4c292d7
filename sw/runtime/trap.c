/* The default trap handler. It does without printf, which most of a small RAM would go to. */
#include <coosca/hart.h>
#include <stdio.h>
#include <unistd.h>

/* coosca writes a list of these into each program that it links. */
struct function {
    uint32_t offset, size;
    char name[];
};
extern const char __function_names[], __function_names_end[];

static const char causes[] = "misaligned jump\0instruction access fault\0illegal instruction\0"
                             "breakpoint\0misaligned load\0load access fault\0misaligned store\0"
                             "store access fault\0ecall\0ecall\0\0ecall\0instruction page fault\0"
                             "load page fault\0\0store page fault";

static const char *after(const char *text) {
    while (*text++) {}
    return text;
}

static void print(const char *text) { fputs(text, stderr); }

static void print_hex(const char *before, uintptr_t value) {
    char digits[2 * sizeof value + 1], *first = digits + sizeof digits - 1;
    *first = 0;
    do *--first = "0123456789abcdef"[value % 16];
    while (value /= 16);
    print(before);
    print("0x");
    print(first);
}

static void print_symbol(uintptr_t address) {
    for (const char *next = __function_names; next != __function_names_end;) {
        const struct function *function = (const void *)next;
        uintptr_t offset = address - RAM_BASE - function->offset;
        if (offset < function->size) {
            print(" (");
            print(function->name);
            print_hex("+", offset);
            print(")");
        }
        next = (const char *)(((uintptr_t)after(function->name) + 3) & -4);
    }
}

void report_trap(const struct trap_frame *frame) {
    const char *cause = causes;
    for (unsigned skip = frame->cause % 16; skip; skip--) cause = after(cause);
    print("\nUnhandled trap: ");
    print(frame->cause & CAUSE_IS_INTERRUPT ? "interrupt" : cause);
    print_hex(" at pc ", frame->pc);
    print_symbol(frame->pc);
    print_hex("\n  mcause ", frame->cause);
    print_hex(", mtval ", frame->value);
    print_hex(", ra ", frame->x[1]);
    print_symbol(frame->x[1]);
    print_hex(", sp ", frame->x[2]);
    print("\n");
    _exit(100 + frame->cause % 16);
}

__attribute__((weak)) void handle_trap(struct trap_frame *frame) { report_trap(frame); }
