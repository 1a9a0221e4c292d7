/* A driver for the virtio disk, with the numbers of the specification. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))
#define REGISTER(offset) (*(volatile uint32_t *)(0x10001000 + (offset)))
#define FENCE() __asm__ volatile("fence" : : : "memory")

enum { MAGIC = 0, VERSION = 4, DEVICE_ID = 8, VENDOR_ID = 12, FEATURES = 0x10, FEATURES_SEL = 0x14 };
enum { QUEUE_SEL = 0x30, NUM_MAX = 0x34, NUM = 0x38, READY = 0x44, NOTIFY = 0x50, CAUSES = 0x60 };
enum { ACKNOWLEDGE = 0x64, STATUS = 0x70, DESC = 0x80, AVAIL = 0x90, USED = 0xa0, CAPACITY = 0x100 };
enum { NEXT = 1, WRITE = 2, INDIRECT = 4, RUNNING = 15, NEEDS_RESET = 64 };
enum { IN = 0, OUT = 1, FLUSH = 4, GET_ID = 8, OK = 0, IO_ERROR = 1, UNSUPPORTED = 2 };
enum { SIZE = 16, SECTOR = 512 };

static struct {
    uint64_t address;
    uint32_t length;
    uint16_t flags, next;
} __attribute__((aligned(16))) table[SIZE];
static volatile struct {
    uint16_t flags, index, ring[SIZE];
} available;
static volatile struct {
    uint16_t flags, index;
    struct {
        uint32_t head, length;
    } ring[SIZE];
} used;
struct header {
    uint32_t kind, reserved;
    uint64_t sector;
};

static void start_disk(void) {
    REGISTER(STATUS) = 0;
    REGISTER(STATUS) = 11;
    available.flags = available.index = used.index = 0;
    REGISTER(NUM) = SIZE;
    REGISTER(DESC) = (uintptr_t)table;
    REGISTER(AVAIL) = (uintptr_t)&available;
    REGISTER(USED) = (uintptr_t)&used;
    REGISTER(READY) = 1;
    REGISTER(STATUS) = RUNNING;
}

static void describe(int n, const volatile void *address, uint32_t length, int flags) {
    table[n].address = (uintptr_t)address;
    table[n].length = length;
    table[n].flags = flags;
    table[n].next = n + 1;
}

static void offer(int head) {
    available.ring[available.index % SIZE] = head;
    FENCE();
    available.index++;
    FENCE();
}

static struct header header;
static volatile uint8_t status;

/* The usual three buffers, from descriptor 0 on. */
static void prepare(int kind, uint64_t sector, volatile void *data, uint32_t length) {
    header = (struct header){kind, 0, sector};
    status = 0xff;
    describe(0, &header, sizeof header, NEXT);
    describe(1, data, length, NEXT | (kind == OUT ? 0 : WRITE));
    describe(2, &status, 1, WRITE);
}

static void submit(void) {
    offer(0);
    REGISTER(NOTIFY) = 0;
}
