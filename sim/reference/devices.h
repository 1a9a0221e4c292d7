// Models of the standard devices, for running alone. In lock step the hardware's own answer.
#pragma once

#include <deque>
#include <string>

#include "privileged.h"

namespace reference {

class Clint {
public:
    Clint(const Progress& progress, unsigned cycles_per_tick)
        : progress(progress), cycles_per_tick(cycles_per_tick) {}

    uint64_t read(uint64_t offset) const;
    void write(uint64_t offset, unsigned bytes, uint64_t value);
    uint64_t mtime() const { return progress.cycles() / cycles_per_tick + adjustment; }
    uint64_t lines() const { return (msip ? irq::MSI : 0) | (mtime() >= mtimecmp ? irq::MTI : 0); }
    // Cycles until a timer fires, unless it has fired or is set for never.
    std::optional<uint64_t> cycles_until(uint64_t due) const;
    std::optional<uint64_t> cycles_to_timer() const { return cycles_until(mtimecmp); }

private:
    const Progress& progress;
    const unsigned cycles_per_tick;
    uint64_t adjustment = 0, mtimecmp = ~uint64_t{0};
    bool msip = false;
};

// Context 0 is machine mode, and context 1 supervisor mode.
class Plic {
public:
    static constexpr unsigned sources = 32;

    uint32_t read(uint64_t offset);
    void write(uint64_t offset, uint32_t value);
    void set_level(unsigned source, bool level);
    uint64_t lines() const { return (asks(0) ? irq::MEI : 0) | (asks(1) ? irq::SEI : 0); }
    bool any_level() const { return levels != 0; }

private:
    unsigned best(unsigned context) const;
    bool asks(unsigned context) const { return priority[best(context)] > threshold[context]; }
    uint32_t pending() const { return levels & ~claimed; }

    uint32_t levels = 0, claimed = 0;
    uint32_t priority[sources] = {}, enabled[2] = {}, threshold[2] = {};
};

// A 16550 that sends at once, and whose receiver never overruns.
class Uart {
public:
    uint8_t read(uint64_t offset);
    void write(uint64_t offset, uint8_t value);
    bool listening() const { return interrupt_enable & on_received; }
    bool interrupting() const { return interrupt_identity() != no_interrupt; }

    std::deque<char> input;
    std::string output;

private:
    static constexpr uint8_t on_received = 1, on_sent = 2;
    static constexpr uint8_t no_interrupt = 1, sent_interrupt = 2, received_interrupt = 4;
    uint8_t interrupt_identity() const;
    bool divisor_selected() const { return line_control & 0x80; }

    uint8_t interrupt_enable = 0, line_control = 0, modem_control = 0, scratch = 0;
    uint8_t divisor[2] = {};
    bool fifos = false, sent = false;
};

}  // namespace reference
