#include "jtag_link.h"

namespace harness {

JtagLink::JtagLink(Hardware& hardware, unsigned cycles_high, unsigned cycles_low, void (*on_reset)())
    : hardware(hardware), cycles_high(cycles_high), cycles_low(cycles_low), on_reset(on_reset) {
    if (hardware.lock_step) debug_mode.emplace(hardware.lock_step->reference.hart());
}

bool JtagLink::take_core() {
    pins.hand_over = true;
    hardware.model->exchange_jtag(pins);
    hardware.reset();
    hardware.tick();
    release_core();
    for (uint64_t waited = 0; !pins.halted && waited < Hardware::STUCK_CYCLES; waited++)
        hardware.tick();
    pins.hand_over = false;
    return pins.halted;
}

// The harness may still hold the core, after serving the program.
void JtagLink::release_core() {
    if (hardware.host.halt) hardware.resume(false);
}

size_t JtagLink::play(const char* requests, size_t count, char* answers) {
    release_core();
    size_t answered = 0;
    for (size_t n = 0; n < count; n++) {
        if (requests[n] == 'R') answers[answered++] = pins.tdo ? '1' : '0';
        const unsigned levels = requests[n] - '0';
        if (levels > 7) continue;  // The design has neither a lamp nor reset pins.
        const bool tck = levels & 4;
        const unsigned cycles = tck == pins.tck ? 1 : tck ? cycles_high : cycles_low;
        pins.tck = tck;
        pins.tms = levels & 2;
        pins.tdi = levels & 1;
        hardware.model->exchange_jtag(pins);
        for (unsigned cycle = 0; cycle < cycles; cycle++) hardware.tick();
    }
    for (unsigned cycle = 0; cycle < FINISHING_CYCLES && pins.busy; cycle++) hardware.tick();
    return answered;
}

void JtagLink::after_tick() {
    hardware.model->exchange_jtag(pins);
    // No core is stuck, or asleep for good, while a debugger can move it.
    hardware.counts.stalled_cycles = 0;
    if (!hardware.pins.timer_armed) hardware.idle_cycles = 0;
    if (debug_mode && !hardware.finished()) follow();
    was_halted = pins.halted;
    was_resetting = pins.resetting;
}

void JtagLink::follow() {
    LockStep& lock_step = *hardware.lock_step;
    if (pins.resetting) {
        if (was_resetting) return;
        debug_mode->reset();
        return on_reset();
    }
    if (pins.halted && !was_halted && complaint.empty())
        complaint = debug_mode->enter(pins.pc, pins.cause);
    if (pins.has_run) {
        const Retirement& ran = pins.ran;
        debug_mode->follow(ran);
        if (ran.store && !ran.trap) {
            lock_step.settle();
            lock_step.reference.write_physical(ran.address, &ran.store_value, 1u << ran.size);
        }
    }
    if (was_halted && !pins.halted) debug_mode->leave();
}

JtagLink::Activity JtagLink::activity() const {
    if (pins.busy) return Activity::working;
    if (pins.halted || pins.resetting) return Activity::halted;
    return hardware.pins.idle && !hardware.pins.timer_armed ? Activity::asleep : Activity::running;
}

}  // namespace harness

using harness::JtagLink;

namespace {
JtagLink& link_of(harness::Machine* machine) { return *static_cast<harness::Hardware*>(machine)->jtag; }
}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void coosca_attach_jtag(harness::Machine* machine, unsigned cycles_high, unsigned cycles_low,
                        void (*on_reset)()) {
    auto& hardware = *static_cast<harness::Hardware*>(machine);
    hardware.jtag = std::make_shared<JtagLink>(hardware, cycles_high, cycles_low, on_reset);
}
bool coosca_halt_for_jtag(harness::Machine* machine) { return link_of(machine).take_core(); }
size_t coosca_play_jtag(harness::Machine* machine, const char* requests, size_t count, char* answers) {
    return link_of(machine).play(requests, count, answers);
}
int coosca_jtag_activity(harness::Machine* machine) {
    return static_cast<int>(link_of(machine).activity());
}
const char* coosca_jtag_complaint(harness::Machine* machine) {
    return link_of(machine).complaint.c_str();
}
}
#pragma GCC visibility pop
