#include <stdio.h>

int main(void) {
    puts("Hello from coosca!");
    return 0;
}
