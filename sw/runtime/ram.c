/* Finding the end of RAM in the device tree (Devicetree Specification, "Flattened Format"). */
#include <stdint.h>

/* The tree is big-endian. Constants are swapped instead, which costs nothing when running. */
#define BIG(word) __builtin_bswap32(word)
enum { MAGIC = 0xd00dfeed, BEGIN_NODE = 1, PROPERTY = 3 };
enum { STRUCTURE_OFFSET = 2, STRUCTURE_SIZE = 9 };
#define MEMO 0x6d656d6f /* the start of the name "memory" */

uintptr_t __ram_end;

static uint64_t size_in_tree(const uint32_t *tree) {
    if (!tree || (uintptr_t)tree % 4 || tree[0] != BIG(MAGIC)) return 0;
    const uint32_t *word = tree + BIG(tree[STRUCTURE_OFFSET]) / 4;
    const uint32_t *end = word + BIG(tree[STRUCTURE_SIZE]) / 4;

    /* A scan for the node's name takes far fewer cycles than walking every property. */
    while (word < end && !(word[1] == BIG(MEMO) && word[0] == BIG(BEGIN_NODE))) word++;
    for (; word < end; word++) {
        if (word[0] != BIG(PROPERTY)) continue;
        const uint32_t length = word[1], *cells = word + 3;
        if (length == BIG(8) && cells[0] == BIG(RAM_BASE)) return BIG(cells[1]);
        if (length == BIG(16) && cells[1] == BIG(RAM_BASE))
            return (uint64_t)BIG(cells[2]) << 32 | BIG(cells[3]);
    }
    return 0;
}

uintptr_t __find_ram_end(const uint32_t *tree) {
    uint64_t size = size_in_tree(tree), end = RAM_BASE + (size ? size : RAM_SIZE);
    return __ram_end = (end > UINTPTR_MAX ? UINTPTR_MAX : end) & -16;
}
