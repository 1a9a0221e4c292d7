// A running SoC, as Python drives it: either the hardware, or the reference alone.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "../reference/disk.h"
#include "../reference/trap_log.h"
#include "recorder.h"

namespace harness {

// coosca/simulate/native.py mirrors this enum and Status.
enum class Stop : int {
    limit,       // the work that was asked for is done
    tohost,      // the program stored to tohost
    breakpoint,  //
    idle,        // in WFI, and only input can end that
    arrived,     // the reference has skipped as far as it should
    // Nothing more runs after these.
    exit,
    mismatch,
    stuck,
    assertion,
};

struct Status {
    uint64_t cycles = 0, instructions = 0, traps = 0;
    uint64_t skipped_cycles = 0;  // those of `cycles` that passed in WFI without being simulated
    uint64_t stalled_cycles = 0;  // since an instruction last retired
    uint64_t pc = 0;
    uint64_t exit_code = 0;
    uint64_t pending_input = 0;
    uint64_t listening = 0;  // a byte of input would interrupt the program
};

// Registers are numbered as GDB does: x0 to x31, then these.
constexpr unsigned PC = 32, FIRST_FLOAT = 33, FIRST_CSR = 65;

class Machine {
public:
    virtual ~Machine() = default;

    // Puts bytes in RAM or ROM before the first cycle.
    virtual bool load(uint64_t address, const void* bytes, size_t count) = 0;
    virtual void insert_disk(reference::Disk* disk) = 0;
    // Simulates up to `work` cycles, and never counts beyond cycle `deadline`.
    virtual Stop run(uint64_t work, uint64_t deadline) = 0;
    virtual Status status() const = 0;

    virtual void send_input(const std::string& bytes) = 0;
    virtual std::string take_output() = 0;
    virtual void watch_tohost(uint64_t address) = 0;
    virtual uint64_t take_tohost() = 0;

    // These halt the core first. run() lets it go on.
    virtual Stop step() = 0;
    virtual std::optional<uint64_t> read_register(unsigned number) = 0;
    virtual bool write_register(unsigned number, uint64_t value) = 0;
    virtual bool read_memory(uint64_t address, uint8_t* bytes, size_t count, bool physical) = 0;
    virtual bool write_memory(uint64_t address, const uint8_t* bytes, size_t count,
                              bool physical) = 0;
    virtual void catch_ebreak(bool on) = 0;
    virtual void fence_code() = 0;  // after a debugger has written memory

    // For saying why a program is stuck. They do not disturb the run.
    virtual reference::TrapLog trap_log() const = 0;
    virtual bool may_be_interrupted() const = 0;
    virtual uint64_t first_rewritten_code() const = 0;

    Recorder recorder;
};

}  // namespace harness
