// The hardware's side of --skip. coosca/simulate/skipping/ moves the state by host instructions.
#include <algorithm>

#include "hardware.h"
#include "reference_machine.h"

namespace harness {

// Pages of zeros are left alone, so that they still take no room.
void Hardware::copy_ram(const ReferenceMachine& from, uint64_t address, uint64_t count) {
    constexpr uint64_t PAGE = 4096;
    uint8_t bytes[PAGE];
    for (uint64_t done = 0; done < count; done += PAGE) {
        const uint64_t size = std::min(PAGE, count - done);
        if (!from.reference.read_physical(address + done, bytes, size)) return;
        if (!ram.holds(address + done, bytes, size)) ram.load(address + done, bytes, size);
    }
}

// The `idle` pin is high only in WFI. So the halted core runs one, with `halt` low lest it wake.
bool Hardware::wait_for_devices(uint64_t most_cycles) {
    constexpr uint32_t WFI = 0x10500073;
    constexpr unsigned QUIET_CYCLES = 8;  // a device may take a few to say that it is busy
    if (!halt()) return false;
    const auto cycle = [&] {
        model->drive_host(host);
        tick();
        host.execute = false;
    };
    host.halt = false;
    for (unsigned n = 0; n < 2; n++) cycle();
    host.instruction = WFI;
    host.execute = true;
    unsigned quiet = 0;
    for (uint64_t waited = 0; quiet < QUIET_CYCLES && waited < most_cycles; waited++) {
        cycle();
        quiet = pins.idle ? quiet + 1 : 0;
    }
    host.halt = true;
    for (uint64_t waited = 0; !model->read_host().done && waited < STUCK_CYCLES; waited++) cycle();
    return quiet == QUIET_CYCLES;
}

bool Hardware::reserve(uint64_t address) {
    constexpr uint32_t LR_W = 0x1000202f;
    host.physical = true;
    return execute_with(LR_W, address).has_value();
}

void Hardware::take_over(ReferenceMachine& from, bool check) {
    reference::Reference& reference = from.reference;
    counts = {};
    counts.pc = reference.pc();
    event_counts.clear();

    traps = reference.trap_log();
    traps.first.cycle = traps.last.cycle = 0;
    traps.instructions_then -= reference.instructions();  // It wraps round, to before the start.
    has_enabled_interrupts = reference.read_csr(0x304).value_or(0);
    for (unsigned n = 0; n < 32; n++) {
        recorder.registers[n] = reference.read_register(n);
        recorder.registers[32 + n] = reference.read_float_register(n);
    }

    insert_disk(reference.virtio_block().disk);
    send_input(reference.take_input());
    if (from.tohost_address) watch_tohost(from.tohost_address);
    // On RV32 the skip may have ended between the stores of the two halves.
    if (from.tohost_address && (tohost = from.take_tohost())) stop = Stop::tohost;
    if (check) lock_step.emplace(std::move(reference));
}

}  // namespace harness
