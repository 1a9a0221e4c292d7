/* There are no signals to raise, so this only ends the program. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void abort(void) {
    fputs("Aborted\n", stderr);
    _exit(99);
}
