// Plays OpenOCD's remote_bitbang requests on a design's JTAG pins, and keeps the reference in step
// with what the debugger does. coosca/simulate/jtag.py has the socket.
#pragma once

#include "../reference/debug_mode.h"
#include "hardware.h"

namespace harness {

class JtagLink {
public:
    // coosca/simulate/jtag.py mirrors this.
    enum class Activity : int { running, asleep, halted, working };

    // TCK stays at each level for as many cycles as the design needs.
    JtagLink(Hardware& hardware, unsigned cycles_high, unsigned cycles_low, void (*on_reset)());

    // Halts the core in debug mode before its next instruction. False if it does not halt.
    bool take_core();
    // Writes a '0' or a '1' to `answers` for each 'R', and gives how many.
    size_t play(const char* requests, size_t count, char* answers);
    void after_tick();
    Activity activity() const;
    bool holds_core() const { return pins.halted; }

    std::string complaint;  // how a halt differed from the reference's

private:
    // After the last request, the debug module may run this long before Python has its turn.
    static constexpr unsigned FINISHING_CYCLES = 20'000;

    void follow();
    void release_core();

    Hardware& hardware;
    const unsigned cycles_high, cycles_low;
    void (*on_reset)();
    JtagPins pins;
    bool was_halted = false, was_resetting = false;
    std::optional<reference::DebugMode> debug_mode;
};

}  // namespace harness
