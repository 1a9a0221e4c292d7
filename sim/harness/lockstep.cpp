// A load reads RAM some cycles before it retires, and a device may write in between. So a
// device's write is held back for a while, in which a load may see the old value or the new.
#include "lockstep.h"

#include <algorithm>

namespace harness {

constexpr uint64_t HOLD_BACK_CYCLES = 64;
// Coherent DMA goes on beside a program that does not wait for it, and the report of a load may
// queue behind that of a division.
constexpr uint64_t COHERENT_HOLD_BACK_CYCLES = 512;

void LockStep::device_wrote_to_cache(uint64_t address, uint64_t word, unsigned mask,
                                     uint64_t cycle) {
    is_coherent = true;
    reserved_was_written |= address / 8 == reserved;
    device_wrote(address, word, mask, cycle);
}

// An SC may fail for a device's write only if there was one.
void LockStep::follow_reservation(const reference::Retirement& actual) {
    constexpr uint32_t LR_OR_SC = 0xf800007f, LR = 0x1000002f, SC = 0x1800002f;
    if (actual.trap) return;
    if ((actual.instruction & LR_OR_SC) == LR) {
        reserved = actual.address / 8;
        const auto is_there = [&](const Write& write) { return write.address / 8 == reserved; };
        reserved_was_written = std::any_of(device_writes.begin(), device_writes.end(), is_there);
    }
    if ((actual.instruction & LR_OR_SC) == SC && !actual.store && reserved_was_written)
        reference.end_reservation();
}

void LockStep::settle() {
    while (!device_writes.empty()) pass_on_oldest();
}

void LockStep::catch_up(const reference::Retirement& actual, uint64_t cycle) {
    const uint64_t held = is_coherent ? COHERENT_HOLD_BACK_CYCLES : HOLD_BACK_CYCLES;
    while (!device_writes.empty() && device_writes.front().cycle + held < cycle) pass_on_oldest();
    if (actual.trap) return;
    if (is_coherent) catch_up_with_fetch(actual);
    bool fence = (actual.instruction & 0x7f) == 0x0f;
    if (fence && !is_coherent) settle();
    if (!actual.load && !actual.store) return;
    auto touched = [&](const Write& write) {
        return actual.address < write.address + 8 &&
               write.address < uint64_t{actual.address} + (1u << actual.size);
    };
    while (std::any_of(device_writes.begin(), device_writes.end(), touched)) {
        if (actual.load && !actual.store && agrees(actual)) return;
        pass_on_oldest();
    }
}

// A program may run what a device has just written.
void LockStep::catch_up_with_fetch(const reference::Retirement& actual) {
    for (unsigned half = 0; half < ((actual.instruction & 3) == 3 ? 2 : 1); half++) {
        const uint64_t pc = actual.pc + 2 * half;
        const auto may_be_there = [&](const Write& write) { return (pc - write.address) % 4096 < 8; };
        while (std::any_of(device_writes.begin(), device_writes.end(), may_be_there)) {
            uint16_t held = 0;
            reference.read_physical(reference.translate(pc).value_or(0), &held, sizeof held);
            if (held == uint16_t(actual.instruction >> 16 * half)) break;
            pass_on_oldest();
        }
    }
}

bool LockStep::agrees(const reference::Retirement& load) const {
    uint64_t held = 0;
    reference.read_physical(load.address, &held, 1u << load.size);
    return (held ^ load.load_value) << (64 - (8 << load.size)) == 0;
}

void LockStep::pass_on_oldest() {
    const Write& write = device_writes.front();
    for (unsigned lane = 0; lane < 8; lane++) {
        uint8_t byte = write.word >> 8 * lane & 0xff;
        if (write.mask >> lane & 1) reference.write_physical(write.address + lane, &byte, 1);
    }
    device_writes.pop_front();
}

}  // namespace harness
