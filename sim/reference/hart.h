// One RISC-V hart, with its memory and devices.
#pragma once

#include "blocks.h"
#include "decode.h"
#include "float_decode.h"
#include "mmu.h"
#include "retirement.h"
#include "trap_log.h"

namespace reference {

class Hart {
public:
    explicit Hart(Config configuration);

    // execute.cpp: runs instructions, at least one, while progress.steps is below `limit`. It does
    // not look for interrupts, so it stops after anything that could bring one.
    void run_until(uint64_t limit);

    // system.cpp
    bool take_interrupt();
    void write_csr(unsigned number, uint64_t value, unsigned retiring);

    // triggers.cpp: the trigger that stops the next instruction, if one does.
    std::optional<Triggers::Hit> find_trigger();
    bool take_trigger();

    // custom.cpp: a load or store by a user's model. False if it traps.
    bool access_for_model(uint64_t address, unsigned size, bool write, uint64_t& value);

    // float_execute.cpp. `used` holds bits of `uses`. An instruction that may run, and is no load
    // or store, cannot trap: compute_float() does all of it, and returns the value for the integer rd.
    bool may_run_float(unsigned used, uint32_t bits) const;
    uint64_t compute_float(FloatOp op, unsigned used, uint32_t bits, uint64_t rs1);

    Config config;
    uint64_t pc;
    uint64_t x[33] = {}, f[32] = {};  // blocks write x[32] in place of x0
    Progress progress;
    Privileged privileged;
    Bus bus;
    Mmu mmu;
    Decoder decoder;
    std::optional<uint64_t> reservation;  // the number of a word

    TrapLog trap_log;
    Retirement record;  // of the last step
    // In lock step, what the core did. Only what the reference cannot know is taken from it.
    const Retirement* core = nullptr;

    uint64_t watched_word = ~uint64_t{0};
    std::optional<uint64_t> stop_pc;  // run_until() does not go on to an instruction there
    bool catches_ebreak = false;
    // Why run_until() stopped early. Whoever acts on one clears it.
    bool stored_to_watched = false, caught_ebreak = false, waiting = false;

private:
    // execute.cpp. X is the type of a register.
    template <typename X> void run();
    template <typename X> void step();
    template <typename X> X execute(const Decoded& instruction, X rs1, X rs2, X& next_pc);
    void begin_record() {
        record.pc = pc;
        record.mode = privileged.mode;
        record.trap = record.interrupt = record.load = record.store = record.csr_changed = false;
        record.reads_rs3 = false;
        record.rd2 = record.reads_frs = record.fflags = 0;
        record.writes_frd = false;
    }
    void stop_soon() { step_limit = 0; }

    // access.cpp. Each may raise a trap instead.
    uint32_t fetch_slowly();
    void note_new_code();
    Place locate(uint64_t address, unsigned size, Access access);
    bool core_agrees(Place place) const;
    Place relocate(uint64_t address, unsigned size, Access access);
    uint64_t load(uint64_t address, unsigned size);
    void store(uint64_t address, unsigned size, uint64_t value);
    void store_at(Place place, unsigned size, uint64_t value);
    uint64_t atomic(const Decoded& instruction, uint64_t address, uint64_t operand);
    void cache_operation(const Decoded& instruction, uint64_t address);
    bool device_refused(Place place, unsigned fault);
    void accept_early_accessed_bit(Place place, unsigned size);

    // float_execute.cpp
    uint64_t run_float(const Decoded& instruction, uint64_t rs1);
    void read_floats(uint32_t bits, unsigned which, uint64_t values[3]);
    void write_float(unsigned index, uint64_t value);

    // custom.cpp
    uint64_t run_custom(const Decoded& instruction);

    // system.cpp
    void raise(unsigned cause, uint64_t tval);
    void enter_trap();
    void report_csr(unsigned number);
    uint64_t access_csr(const Decoded& instruction, uint64_t operand);
    uint64_t control(const Decoded& instruction, uint64_t next_pc);

    Blocks blocks;
    uint64_t step_limit = 0;
};

}  // namespace reference
