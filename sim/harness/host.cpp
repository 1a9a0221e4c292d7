// Reaches registers and memory as the program sees them, by having the halted core run
// instructions (HostPort in coosca/core/halting.py). The reference is told of every change.
#include "hardware.h"

namespace harness {
namespace {

constexpr uint32_t NOP = 0x13, FENCE_I = 0x100f;

uint32_t add(unsigned rd, unsigned rs1) { return 0x33 | rd << 7 | rs1 << 15; }
uint32_t load_word(unsigned size) { return 0x03 | size << 12; }
uint32_t store_word(unsigned size) { return 0x23 | size << 12; }
uint32_t read_csr(unsigned csr) { return 0x2073 | csr << 20; }
uint32_t write_csr(unsigned csr) { return 0x1073 | csr << 20; }
// FMV, for registers of this many bits. The host may use it while mstatus.FS is off.
uint32_t from_float(unsigned bits, unsigned frs1) { return 0xe0000053 | bits / 64 << 25 | frs1 << 15; }
uint32_t to_float(unsigned bits, unsigned frd) { return 0xf0000053 | bits / 64 << 25 | frd << 7; }

}  // namespace

bool Hardware::halt() {
    host.halt = true;
    model->drive_host(host);
    reset();
    for (uint64_t waited = 0; !pins.host_halted; waited++) {
        if (waited > STUCK_CYCLES) return false;
        tick();
    }
    counts.pc = model->read_host().pc;
    if (lock_step) lock_step->settle();
    return true;
}

void Hardware::resume(bool for_one_instruction) {
    host.halt = for_one_instruction;
    host.resume = true;
    for (int waited = 0; waited < 100 && pins.host_halted; waited++) {
        model->drive_host(host);
        tick();
        host.resume = false;
    }
    model->drive_host(host);
    if (pins.host_halted && !finished()) stop = Stop::stuck;
}

Stop Hardware::step() {
    if (halt() && stop == Stop::limit) {
        resume(true);
        halt();
    }
    return take_stop();
}

void Hardware::catch_ebreak(bool on) {
    host.catch_ebreak = on;
    model->drive_host(host);
}

std::optional<uint64_t> Hardware::execute(uint32_t instruction) {
    if (!halt()) return {};
    host.instruction = instruction;
    host.execute = true;
    HostAnswer answer;
    for (uint64_t waited = 0; !answer.done && waited < STUCK_CYCLES; waited++) {
        model->drive_host(host);
        tick();
        host.execute = false;
        answer = model->read_host();
    }
    host.use_operands = host.jump = false;
    if (!answer.done && !finished()) stop = Stop::stuck;
    if (!answer.done || answer.failed) return {};
    return answer.result;
}

std::optional<uint64_t> Hardware::execute_with(uint32_t instruction, uint64_t rs1, uint64_t rs2) {
    host.use_operands = true;
    host.rs1 = rs1;
    host.rs2 = rs2;
    return execute(instruction);
}

std::optional<uint64_t> Hardware::read_register(unsigned number) {
    if (number < PC) return execute(add(0, number));
    if (number == PC && halt()) return counts.pc;
    if (number - FIRST_FLOAT < 32 && float_bits) {
        const auto value = execute(from_float(float_bits, number - FIRST_FLOAT));
        return value && float_bits == 32 ? *value & 0xffffffff : value;
    }
    if (number - FIRST_CSR < 4096) return execute(read_csr(number - FIRST_CSR));
    return {};
}

bool Hardware::write_register(unsigned number, uint64_t value) {
    if (number < PC) {
        if (!execute_with(add(number, 0), value)) return false;
        if (lock_step) lock_step->reference.write_register(number, value);
    } else if (number == PC) {
        host.jump = true;
        if (!execute_with(NOP, value)) return false;
        tick();
        if (lock_step) lock_step->reference.set_pc(value);
    } else if (number < FIRST_CSR) {
        const unsigned index = number - FIRST_FLOAT;
        if (!float_bits || !execute_with(to_float(float_bits, index), value)) return false;
        recorder.registers[Recorder::F0 + index] = value;
        if (lock_step) lock_step->reference.write_float_register(index, value);
    } else {
        unsigned csr = number - FIRST_CSR;
        if (csr >= 4096 || !execute_with(write_csr(csr), value)) return false;
        recorder.note_csr(csr, value);
        if (lock_step) lock_step->reference.write_csr(csr, value);
    }
    return true;
}

// Log2 of the widest aligned access that fits.
unsigned Hardware::access_size(uint64_t address, size_t count) const {
    unsigned size = xlen == 64 ? 3 : 2;
    while (address % (1u << size) || count < 1u << size) size--;
    return size;
}

bool Hardware::read_memory(uint64_t address, uint8_t* bytes, size_t count, bool physical) {
    host.physical = physical;
    for (size_t done = 0; done < count;) {
        unsigned size = access_size(address + done, count - done);
        auto word = execute_with(load_word(size), address + done);
        if (!word) return false;
        std::memcpy(bytes + done, &*word, 1u << size);
        done += 1u << size;
    }
    return true;
}

bool Hardware::write_memory(uint64_t address, const uint8_t* bytes, size_t count, bool physical) {
    host.physical = physical;
    for (size_t done = 0; done < count;) {
        unsigned size = access_size(address + done, count - done);
        uint64_t word = 0;
        std::memcpy(&word, bytes + done, 1u << size);
        if (!execute_with(store_word(size), address + done, word)) return false;
        if (lock_step) {
            auto place = physical ? address + done : lock_step->reference.translate(address + done);
            if (place) lock_step->reference.write_physical(*place, &word, 1u << size);
        }
        done += 1u << size;
    }
    return true;
}

// This fails harmlessly on a core without FENCE.I.
void Hardware::fence_code() { execute(FENCE_I); }

}  // namespace harness
