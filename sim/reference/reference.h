// The reference simulator, as its users see it. Compile every .cpp here with -std=c++17 -O2.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config.h"
#include "hand_over.h"
#include "retirement.h"
#include "trap_log.h"
#include "virtio_block.h"

namespace reference {

struct Difference {
    // The name of a member of Retirement. Or enabled_interrupts: the core took interrupt `actual`,
    // and `expected` is the mask of those that it could take.
    const char* what;
    uint64_t expected, actual;
};

enum class Stop {
    limit,       // it made as many steps as it was asked to
    exit,        // the program wrote to the finisher: see exit_code()
    watch,       // the program has just stored to the watched word
    breakpoint,  // pc() is at an EBREAK that is being caught
    arrived,     // it is at its goal, and makes no more steps
    idle,        // in WFI with no timer to wait for: only input or a device can wake it
};

class Reference {
public:
    // Throws std::bad_alloc if there is no room for the RAM.
    explicit Reference(Config config);
    Reference(Reference&&);
    ~Reference();

    // Lock step: executes one instruction and compares. False if anything differs.
    bool check(const Retirement& actual);
    const std::vector<Difference>& differences() const;
    // What the reference did in the last check() or step().
    const Retirement& expected() const;
    void end_reservation();
    void end_reservation_of(uint64_t address);  // as a device's write to that word does

    // Alone. A step is an instruction or a trap, and takes one cycle.
    Stop run(uint64_t steps);
    Stop step();  // fills expected(), unless it made no step
    // Neither goes past this cycle: they return `limit` there, with no step made, even in WFI.
    void set_deadline(uint64_t cycle);
    // Stops with `watch` after each store to the 8 bytes at this physical address (tohost).
    void watch(uint64_t address);
    void catch_ebreak(bool on);
    void set_interrupt_source(unsigned source, bool level);  // for users' devices
    void send_input(const std::string& bytes);               // queued for the UART
    size_t pending_input() const;
    VirtioBlock& virtio_block();
    bool uart_listening() const;  // a received byte would raise the UART's interrupt
    std::string take_output();
    unsigned exit_code() const;
    uint64_t cycles() const;  // with those skipped in WFI
    uint64_t instructions() const;
    uint64_t traps() const;

    // From running alone to lock step, for --skip.
    void set_goal(Goal goal);
    // Leaves nothing under way that the hardware could not take up.
    HiddenState stop_running_alone(bool custom_csrs_are_modelled);
    std::vector<DeviceAccess> device_setup() const;
    std::string take_input();
    void keep_reservation_over_traps();
    // A core without Zicntr may have some of its counters all the same.
    void lend_counters(bool lent);

    // State, in both uses. After a failed check() it is the state after the right instruction.
    uint64_t pc() const;
    void set_pc(uint64_t value);
    unsigned mode() const;
    uint64_t read_register(unsigned index) const;
    void write_register(unsigned index, uint64_t value);
    unsigned float_bits() const;  // in a floating-point register; 0 if there are none
    uint64_t read_float_register(unsigned index) const;
    void write_float_register(unsigned index, uint64_t value);  // leaves mstatus.FS as it is
    std::optional<uint64_t> read_csr(unsigned number) const;  // whatever the mode
    bool write_csr(unsigned number, uint64_t value);
    // RAM and ROM only: for loading, DMA and the debugger. False if any byte lies elsewhere.
    bool read_physical(uint64_t address, void* bytes, size_t count) const;
    bool write_physical(uint64_t address, const void* bytes, size_t count);
    // The physical address that the program's `address` maps to, whatever the page's permissions.
    std::optional<uint64_t> translate(uint64_t address) const;

    Hart& hart();  // for DebugMode

    // For saying why a program is stuck.
    TrapLog trap_log() const;
    bool may_be_interrupted() const;  // by the timer or a device, if the program does nothing more
    // Whether the last step's instruction has been stored to since the last FENCE.I.
    bool ran_rewritten_code() const;
    uint64_t first_rewritten_code() const;  // the pc of the first such instruction, or 0

private:
    struct Parts;
    std::unique_ptr<Parts> parts;
};

}  // namespace reference
