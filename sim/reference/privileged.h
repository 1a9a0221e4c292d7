// The CSRs, the privilege mode and traps. docs/privileged.md lists the choices made here.
#pragma once

#include <map>
#include <optional>

#include "config.h"
#include "pmp.h"
#include "triggers.h"

namespace reference {

// Everything that counts, since reset.
struct Progress {
    uint64_t steps = 0, traps = 0, skipped_cycles = 0;

    uint64_t cycles() const { return steps + skipped_cycles; }
    uint64_t instructions() const { return steps - traps; }
};

// A counter that software can set and stop, kept as its distance from a count that never stops.
class Counter {
public:
    uint64_t read(uint64_t now) const { return running ? now + value : value; }
    void write(uint64_t now, uint64_t count) { value = running ? count - now : count; }
    void set_running(uint64_t now, bool run) {
        const uint64_t count = read(now);
        running = run;
        write(now, count);
    }

private:
    uint64_t value = 0;
    bool running = true;
};

// The registers that machine and supervisor mode each have.
struct TrapRegisters {
    uint64_t tvec = 0, scratch = 0, epc = 0, cause = 0, tval = 0, counteren = 0, envcfg = 0;
};

class Privileged {
public:
    Privileged(const Config& config, const Progress& progress);

    // csr.cpp. Reading and writing check only that the CSR exists.
    std::optional<uint64_t> read(unsigned number) const;
    // `retiring` is 1 while an instruction writes: it takes effect once that has been counted.
    void write(unsigned number, uint64_t value, unsigned retiring);
    bool permits(unsigned number, bool writing) const;
    // The bits that follow time or a device, which the reference cannot know in lock step.
    uint64_t unpredictable_bits(unsigned number) const;

    // traps.cpp. Those that change the flow return the next pc.
    uint64_t enabled_interrupts() const;
    std::optional<unsigned> interrupt_to_take() const;
    uint64_t enter_trap(uint64_t pc, bool interrupt, unsigned cause, uint64_t tval);
    uint64_t return_from_machine();
    uint64_t return_from_supervisor();
    // Whether a supervisor's instruction may run, given the mstatus bit that can forbid it.
    bool permits_supervisor(uint64_t trap_bit) const;
    bool permits_wfi() const;
    bool permits_cache_operation(uint64_t enable_bits) const;

    bool float_is_on() const { return mstatus & status::FS; }
    void make_float_dirty() { mstatus |= status::FS | some_dirty; }

    uint64_t mip() const { return software_pending | lines; }
    unsigned data_mode() const {
        return mode == machine && mstatus & status::MPRV ? mstatus >> status::mpp_place & 3 : mode;
    }

    const bool has_user, has_supervisor, has_compressed;
    uint64_t device_interrupts;        // the bits of mip that have a wire, as STIP has with Sstc
    const unsigned float_bits;         // in a floating-point register; 0 if there are none
    const uint64_t some_dirty;         // mstatus.SD, which is the top bit
    unsigned fflags = 0, frm = 0;
    unsigned mode = machine;
    uint64_t mstatus = status::MPP, mie = 0, medeleg = 0, mideleg = 0, satp = 0;
    uint64_t software_pending = 0, lines = 0, stimecmp = ~uint64_t{0};
    std::function<uint64_t()> time;
    Pmp pmp;
    Triggers triggers;
    bool masks_interrupts = false;  // while a debugger steps
    void lend_counters(bool lent) { has_counters = lent || config.has("zicntr"); }

private:
    uint64_t misa() const;
    std::optional<uint64_t> read_supervisor(unsigned number) const;
    std::optional<uint64_t> read_counter(unsigned number) const;
    std::optional<uint64_t> read_pmp(unsigned number) const;
    void write_status(uint64_t value, uint64_t visible);
    void write_trap_register(TrapRegisters& registers, unsigned number, uint64_t value);
    void write_counter(unsigned number, uint64_t value, unsigned retiring);
    void write_float_csr(unsigned number, uint64_t value);
    void write_envcfg(TrapRegisters& registers, unsigned number, uint64_t value);
    void write_pmp(unsigned number, uint64_t value);
    bool is_event_counter(unsigned index) const { return index - 3 < config.event_counters; }

    const Config& config;
    const Progress& progress;
    bool has_counters;
    const bool has_cache_operations, has_supervisor_timer;
    TrapRegisters m, s;
    Counter mcycle, minstret;
    uint64_t mcountinhibit = 0;
    uint64_t event_counts[32] = {};  // the reference has no events, so these only hold a value
    uint16_t event_selectors[32] = {};
    std::map<unsigned, uint64_t> custom;
};

}  // namespace reference
