/* Copies standard input to standard output, in capitals, until its end or Ctrl-D. */
#include <ctype.h>
#include <stdio.h>

int main(void) {
    for (int character; (character = getchar()) != EOF;) putchar(toupper(character));
    return 0;
}
