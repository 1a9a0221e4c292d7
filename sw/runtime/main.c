/* Calls the constructors and main, and ends the program. */
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

extern void (*const __init_array_start[])(void), (*const __init_array_end[])(void);
extern int main(int argc, char **argv);

void __run_main(void) {
    static char *arguments[] = {"program", NULL};
    for (void (*const *constructor)(void) = __init_array_start; constructor != __init_array_end;)
        (*constructor++)();
    exit(main(1, arguments));
}
