// Keeps a hart in lock step with a core that a debugger halts, changes and resets.
#pragma once

#include "hart.h"

namespace reference {

class DebugMode {
public:
    explicit DebugMode(Hart& hart) : hart(hart) {}

    // The core has halted at `pc`, with this dcsr.cause. Says what is wrong with that, if anything.
    std::string enter(uint64_t pc, unsigned cause);
    // Does to the hart what one of the debugger's instructions did to the core.
    void follow(const Retirement& ran);
    void leave();
    // The registers and memory keep their contents, as the core's do.
    void reset();

private:
    void follow_csr_access(const Retirement& ran);

    Hart& hart;
    uint64_t dpc = 0, dcsr = machine;
};

}  // namespace reference
