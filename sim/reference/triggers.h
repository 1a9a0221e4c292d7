// Address-match triggers (debug specification 0.13.2, chapter 5). docs/jtag.md lists the choices.
#pragma once

#include <optional>

#include "config.h"

namespace reference {

class Triggers {
public:
    // The bits of mcontrol that say what a trigger stops.
    static constexpr unsigned LOAD = 1, STORE = 2, EXECUTE = 4;

    struct Hit {
        uint64_t address;
        bool halts;  // in place of a breakpoint exception
    };

    explicit Triggers(const Config& config) : config(config), all(config.triggers) {}

    static bool has_number(unsigned number) { return number >= TSELECT && number <= TINFO; }
    std::optional<uint64_t> read(unsigned number) const;
    void write(unsigned number, uint64_t value, bool by_debugger);
    // `size` is the log2 of the bytes that are accessed.
    std::optional<Hit> match(unsigned kinds, unsigned mode, uint64_t address, unsigned size) const;

    bool armed = false;  // Until some trigger is, nothing needs to look at them.

private:
    static constexpr unsigned TSELECT = 0x7a0, TDATA1 = 0x7a1, TDATA2 = 0x7a2, TINFO = 0x7a4;

    struct Trigger {
        uint64_t address = 0;
        unsigned kinds = 0, modes = 0;
        bool is_debuggers = false, halts = false;
    };

    const Config& config;
    std::vector<Trigger> all;
    uint64_t selected = 0;
};

}  // namespace reference
