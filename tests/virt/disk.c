/* The virtio disk, polled from machine mode. Byte n of the image is pattern(n). */
#include "virtio.h"

enum { SECTORS = 64 };
static uint8_t buffer[3 * SECTOR + 16] __attribute__((aligned(64))), copy[3 * SECTOR];

static uint8_t pattern(unsigned n) { return n * 7 + n / SECTOR; }

static unsigned roll(unsigned sides) {
    static uint32_t state = 1;
    return ((state = state * 1664525 + 1013904223) >> 16) % sides;
}

static int finish(void) {
    while (used.index != available.index) CHECK(REGISTER(STATUS) == RUNNING);
    FENCE();
    return status;
}

static int request(int kind, uint64_t sector, void *data, uint32_t length) {
    prepare(kind, sector, data, length);
    submit();
    return finish();
}

static unsigned last_length(void) { return used.ring[(used.index - 1u) % SIZE].length; }

static void identifies_itself(void) {
    CHECK(REGISTER(MAGIC) == 0x74726976 && REGISTER(VERSION) == 2 && REGISTER(DEVICE_ID) == 2);
    CHECK(REGISTER(VENDOR_ID) == 0x554d4551);
    CHECK(REGISTER(CAPACITY) == SECTORS && REGISTER(CAPACITY + 4) == 0);
    REGISTER(FEATURES_SEL) = 1;
    CHECK(REGISTER(FEATURES) == 1);
    REGISTER(QUEUE_SEL) = 1;
    REGISTER(READY) = 1;
    CHECK(REGISTER(NUM_MAX) == 0);
    REGISTER(QUEUE_SEL) = 0;
    CHECK(REGISTER(NUM_MAX) == 256 && REGISTER(READY) == 0);
}

static void reads_and_writes(void) {
    memset(buffer, 0xee, sizeof buffer); /* dirty lines, which the device must not lose to */
    CHECK(request(IN, SECTORS - 2, buffer, 2 * SECTOR) == OK && last_length() == 2 * SECTOR + 1);
    for (unsigned n = 0; n < 2 * SECTOR; n++)
        CHECK(buffer[n] == pattern((SECTORS - 2) * SECTOR + n));
    CHECK(buffer[2 * SECTOR] == 0xee);
    memset(buffer, 'w', SECTOR);
    CHECK(request(OUT, 1, buffer, SECTOR) == OK && last_length() == 1);
    CHECK(request(FLUSH, 0, buffer, 0) == OK);
}

/* Cuts `length` bytes into up to three buffers, of which some may be empty. */
static int cut(int n, uint8_t *bytes, unsigned length, int flags) {
    for (int pieces = roll(3); pieces; pieces--) {
        unsigned part = roll(4) ? roll(length + 1) : 0;
        describe(n++, bytes, part, flags | NEXT);
        bytes += part, length -= part;
    }
    describe(n, bytes, length, flags | NEXT);
    return n + 1;
}

static void takes_any_framing(void) {
    static uint8_t message[8 + sizeof header + 2 * SECTOR + 1];
    for (int round = 0; round < 12; round++) {
        const unsigned length = (1 + roll(2)) * SECTOR;
        for (unsigned n = 0; n < length; n++) copy[n] = roll(256);
        for (int kind = OUT; kind >= IN; kind--) {
            uint8_t *start = message + roll(8), *data = start + sizeof header;
            const unsigned readable = sizeof header + (kind == OUT ? length : 0);
            memset(message, 0xee, sizeof message);
            memcpy(start, &(struct header){kind, 0, 8}, sizeof header);
            if (kind == OUT) memcpy(data, copy, length);
            int n = cut(0, start, readable, 0);
            n = cut(n, start + readable, sizeof header + length + 1 - readable, WRITE);
            table[n - 1].flags = WRITE;
            submit();
            finish();
            CHECK(data[length] == OK && !memcmp(data, copy, length));
        }
    }
}

static void serves_several_in_order(void) {
    static struct header headers[4];
    static volatile uint8_t results[4][SECTOR + 1];
    available.index = used.index = 0xfffe; /* They wrap. */
    for (int n = 0; n < 4; n++) {
        headers[n] = (struct header){IN, 0, 20 + n};
        describe(2 * n, &headers[n], sizeof header, NEXT);
        describe(2 * n + 1, results[n], SECTOR + 1, WRITE);
        offer(2 * n);
    }
    REGISTER(NOTIFY) = 0;
    finish();
    for (unsigned n = 0; n < 4; n++)
        CHECK(results[n][1] == pattern((20 + n) * SECTOR + 1) &&
              used.ring[(0xfffe + n) % SIZE].head == 2 * n);
}

static void refuses_bad_requests(void) {
    buffer[0] = 'x';
    CHECK(request(IN, SECTORS - 1, buffer, 2 * SECTOR) == IO_ERROR && buffer[0] == 'x');
    CHECK(request(OUT, SECTORS, buffer, SECTOR) == IO_ERROR);
    CHECK(request(OUT, 1ull << 32, buffer, SECTOR) == IO_ERROR);
    CHECK(request(OUT, 0xffffffff, buffer, 2 * SECTOR) == IO_ERROR);
    CHECK(request(OUT, 0, buffer, 100) == IO_ERROR && last_length() == 1);
    CHECK(request(GET_ID, 0, buffer, 20) == UNSUPPORTED);
}

static void interrupts_unless_told_not_to(void) {
    start_disk();
    available.flags = 1;
    request(FLUSH, 0, buffer, 0);
    for (int n = 0; n < 20; n++) CHECK(REGISTER(CAUSES) == 0);
    available.flags = 0;
    request(FLUSH, 0, buffer, 0);
    while (REGISTER(CAUSES) != 1) {}
    REGISTER(ACKNOWLEDGE) = 1;
    CHECK(REGISTER(CAUSES) == 0);
}

static void needs_a_reset_after_a_broken_chain(void) {
    for (int fault = 0; fault < 11; fault++) {
        start_disk();
        prepare(IN, 0, buffer, SECTOR);
        switch (fault) {
        case 0: table[1].next = SIZE; break;
        case 1: table[1].next = 1; break;
        case 2: table[1].flags |= INDIRECT; break;
        case 3: table[2].flags = 0; break;
        case 4: table[0].flags = 0; break;
        case 5: table[0].length = 15; break;
        case 6: table[1].address = 0x10000000; break; /* the UART */
        case 7: table[1].address += 1ull << 32; break;
        case 8: REGISTER(NUM) = 12; break;
        case 9: REGISTER(USED) = (uintptr_t)&used + 2; break;
        case 10: available.index = SIZE; break;
        }
        submit();
        while (!REGISTER(CAUSES)) {}
        CHECK(REGISTER(CAUSES) == 2 && REGISTER(STATUS) == (RUNNING | NEEDS_RESET));
        CHECK(used.index == 0 && status == 0xff);
    }
}

static void can_be_reset_at_any_time(void) {
    for (unsigned delay = 0; delay < 400; delay += 23) {
        start_disk();
        prepare(IN, 0, copy, 3 * SECTOR);
        submit();
        for (volatile unsigned n = 0; n < delay; n++) {}
        REGISTER(STATUS) = 0;
        CHECK(REGISTER(STATUS) == 0 && REGISTER(READY) == 0 && REGISTER(CAUSES) == 0);
        start_disk();
        CHECK(request(IN, 5, buffer, SECTOR) == OK && buffer[9] == pattern(5 * SECTOR + 9));
    }
}

/* Adding zero changes nothing, unless the device's write falls between the read and the write. */
static void no_atomic_loses_a_write(void) {
    uint32_t *words = (uint32_t *)buffer;
    for (int round = 0; round < 16; round++) {
        uint32_t *word = &words[roll(SECTOR / 4)], old;
        memset(buffer, 0, SECTOR);
        prepare(IN, 30, buffer, SECTOR);
        submit();
        while (used.index != available.index) {
            if (round % 2) __asm__ volatile(".rept 4; amoadd.w %0, zero, (%1); .endr"
                                            : "=&r"(old) : "r"(word) : "memory");
            else __asm__ volatile("lr.w %0, (%1); .rept 14; nop; .endr; sc.w %0, %0, (%1)"
                                  : "=&r"(old) : "r"(word) : "memory");
        }
        FENCE();
        for (unsigned n = 0; n < SECTOR; n++) CHECK(buffer[n] == pattern(30 * SECTOR + n));
    }
}

/* Either the store or the device may win each word. Lock step must agree on which did. */
static void stores_may_race_with_the_device(void) {
    volatile uint32_t *words = (volatile uint32_t *)buffer;
    for (int round = 0; round < 16; round++) {
        const unsigned raced = roll(SECTOR / 4);
        prepare(IN, 30, buffer, SECTOR);
        submit();
        for (uint32_t n = 0; used.index != available.index; n++)
            words[raced] = n, (void)words[raced], words[raced] = ~n, (void)words[raced];
        FENCE();
        for (unsigned n = 0; n < SECTOR; n++)
            CHECK(n / 4 == raced || buffer[n] == pattern(30 * SECTOR + n));
    }
}

static void code_from_the_disk_runs(void) {
    static uint32_t code[SECTOR / 4];
    for (unsigned value = 1; value < 4; value++) {
        memcpy(buffer, (uint32_t[]){0x513 | value << 20, 0x8067}, 8); /* li a0, value; ret */
        request(OUT, 9, buffer, SECTOR);
        request(IN, 9, code, SECTOR);
        CHECK(((unsigned (*)(void))code)() == value);
    }
}

int main(void) {
    identifies_itself();
    start_disk();
    reads_and_writes();
    takes_any_framing();
    serves_several_in_order();
    refuses_bad_requests();
    interrupts_unless_told_not_to();
    needs_a_reset_after_a_broken_chain();
    can_be_reset_at_any_time();
    no_atomic_loses_a_write();
    stores_may_race_with_the_device();
    code_from_the_disk_runs();
    return 0;
}
