// A load reads RAM some cycles before it retires, and a device may write in between. So a
// device's write is held back for a while, in which a load may see the old value or the new.
#include "lockstep.h"

#include <algorithm>

namespace harness {

constexpr uint64_t HOLD_BACK_CYCLES = 64;

void LockStep::settle() {
    while (!device_writes.empty()) pass_on_oldest();
    coherent_writes.settle(reference);
}

void LockStep::catch_up(const reference::Retirement& actual, uint64_t cycle) {
    while (!device_writes.empty() && device_writes.front().cycle + HOLD_BACK_CYCLES < cycle)
        pass_on_oldest();
    if (actual.trap) return;
    bool fence = (actual.instruction & 0x7f) == 0x0f;
    if (fence) settle();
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
