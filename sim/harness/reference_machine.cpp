#include "reference_machine.h"

#include <algorithm>

namespace harness {
namespace {

Stop translate(reference::Stop stop) {
    switch (stop) {
        case reference::Stop::exit: return Stop::exit;
        case reference::Stop::watch: return Stop::tohost;
        case reference::Stop::breakpoint: return Stop::breakpoint;
        case reference::Stop::idle: return Stop::idle;
        case reference::Stop::arrived: return Stop::arrived;
        default: return Stop::limit;
    }
}

}  // namespace

bool ReferenceMachine::load(uint64_t address, const void* bytes, size_t count) {
    return reference.write_physical(address, bytes, count);
}

Stop ReferenceMachine::run(uint64_t work, uint64_t deadline) {
    if (reference.cycles() >= deadline) return Stop::limit;
    reference.set_deadline(deadline);
    uint64_t instructions = reference.instructions(), traps = reference.traps();
    Stop stop = Stop::limit;
    work = std::min(work, deadline - reference.cycles());
    if (!recorder.wanted() && work > Recorder::HISTORY) {  // Only the last steps are recorded.
        recorder.forget();
        stop = translate(reference.run(work - Recorder::HISTORY));
        work = Recorder::HISTORY;
    }
    for (; work && stop == Stop::limit && reference.cycles() < deadline; work--) stop = step();
    traps_in_a_row += reference.traps() - traps;
    if (reference.instructions() != instructions) traps_in_a_row = 0;
    return traps_in_a_row < STUCK_TRAPS ? stop : Stop::stuck;
}

Stop ReferenceMachine::step() {
    uint64_t steps = reference.instructions() + reference.traps();
    Stop stop = translate(reference.step());
    if (reference.instructions() + reference.traps() != steps)
        recorder.note(reference.expected(), reference.cycles());
    return stop;
}

Status ReferenceMachine::status() const {
    Status now;
    now.cycles = reference.cycles();
    now.instructions = reference.instructions();
    now.traps = reference.traps();
    now.skipped_cycles = now.cycles - std::min(now.cycles, now.instructions + now.traps);
    now.stalled_cycles = traps_in_a_row;
    now.pc = reference.pc();
    now.exit_code = reference.exit_code();
    now.pending_input = reference.pending_input();
    now.listening = reference.uart_listening();
    return now;
}

void ReferenceMachine::watch_tohost(uint64_t address) {
    tohost_address = address;
    reference.watch(address);
}

uint64_t ReferenceMachine::take_tohost() {
    uint64_t word = 0;
    reference.read_physical(tohost_address, &word, sizeof word);
    return word;
}

std::optional<uint64_t> ReferenceMachine::read_register(unsigned number) {
    if (number < PC) return reference.read_register(number);
    if (number == PC) return reference.pc();
    if (number < FIRST_CSR && reference.float_bits())
        return reference.read_float_register(number - FIRST_FLOAT);
    if (number - FIRST_CSR < 4096) return reference.read_csr(number - FIRST_CSR);
    return {};
}

bool ReferenceMachine::write_register(unsigned number, uint64_t value) {
    if (number < PC) reference.write_register(number, value);
    if (number == PC) reference.set_pc(value);
    recorder.note_csr(number - FIRST_CSR, value);
    const bool is_float = number - FIRST_FLOAT < 32 && reference.float_bits();
    if (is_float) reference.write_float_register(number - FIRST_FLOAT, value);
    return number <= PC || is_float ||
           (number - FIRST_CSR < 4096 && reference.write_csr(number - FIRST_CSR, value));
}

bool ReferenceMachine::read_memory(uint64_t address, uint8_t* bytes, size_t count,
                                   bool physical) {
    for (size_t i = 0; i < count; i++) {
        auto place = physical ? address + i : reference.translate(address + i);
        if (!place || !reference.read_physical(*place, bytes + i, 1)) return false;
    }
    return true;
}

bool ReferenceMachine::write_memory(uint64_t address, const uint8_t* bytes, size_t count,
                                    bool physical) {
    for (size_t i = 0; i < count; i++) {
        auto place = physical ? address + i : reference.translate(address + i);
        if (!place || !reference.write_physical(*place, bytes + i, 1)) return false;
    }
    return true;
}

}  // namespace harness
