// What the harness sees of a ForeignCore beside its reports: WatchPort in coosca/foreign/circuit.py.
#pragma once

#include <cstdint>

namespace harness {

struct Watch {
    uint64_t data = 0;
    uint32_t address = 0;
    uint16_t interrupts = 0;
    uint8_t mask = 0, operands = 0;
    bool running = false;
};

template <typename Top>
auto watch_of(const Top& top, int) -> decltype(top.watch_running, Watch{}) {
    return {top.watch_data, top.watch_address,  top.watch_interrupts,
            top.watch_mask, top.watch_operands, top.watch_running != 0};
}

// A core of bricks has no such ports.
template <typename Top> Watch watch_of(const Top&, long) { return {}; }

}  // namespace harness
