/* Fills sector 0 with w, says so, and exits at the first key. */
#include "virtio.h"

int main(void) {
    static uint8_t block[SECTOR];
    memset(block, 'w', SECTOR);
    start_disk();
    prepare(OUT, 0, block, SECTOR);
    submit();
    while (used.index != available.index) {}
    puts("written");
    return getchar() == EOF;
}
