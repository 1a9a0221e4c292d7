/* The heap grows from the end of the program towards the stack. */
#include <errno.h>
#include <stdint.h>
#include <unistd.h>

extern char _end[];

void *sbrk(ptrdiff_t change) {
    static uintptr_t top = (uintptr_t)_end;
    /* The stack keeps a sixteenth of what the program leaves, and at least 1 KiB. */
    uintptr_t stack = (uintptr_t)__builtin_frame_address(0);
    if (stack < top) stack = RAM_BASE + (uintptr_t)RAM_SIZE - 16; /* it is in the program's data */
    uintptr_t limit = stack - (stack - (uintptr_t)_end) / 16 - 1024;
    uintptr_t old = top, new = old + change;
    if (change > 0 ? new < old || new > limit : new > old || new < (uintptr_t)_end) {
        errno = ENOMEM;
        return (void *)-1;
    }
    top = new;
    return (void *)old;
}
