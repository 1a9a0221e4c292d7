// The ports jtag_* and debugger_* of coosca_sim, which only a design with a JTAG port has.
#pragma once

#include <type_traits>

#include "../model.h"

namespace harness {

template <typename Top, typename = void>
struct JtagPorts {
    static void exchange(Top&, JtagPins&) {}
};

template <typename Top>
struct JtagPorts<Top, std::void_t<decltype(Top::debugger_hand_over)>> {
    static void exchange(Top& top, JtagPins& pins) {
        top.jtag_tck = pins.tck;
        top.jtag_tms = pins.tms;
        top.jtag_tdi = pins.tdi;
        top.debugger_hand_over = pins.hand_over;
        pins.tdo = top.jtag_tdo;
        pins.halted = top.debugger_halted;
        pins.busy = top.debugger_busy;
        pins.resetting = top.debugger_resetting;
        pins.pc = top.debugger_pc;
        pins.cause = top.debugger_cause;
        pins.has_run = top.debugger_ran_valid;
        if (!pins.has_run) return;
#define COPY(member) pins.ran.member = top.debugger_ran_##member;
        FOR_EACH_REPORTED(COPY)
#undef COPY
    }
};

}  // namespace harness
