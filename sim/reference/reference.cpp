// The public face of the reference, and its loop for running alone.
#include "reference.h"

#include <cstring>
#include <utility>

#include "lockstep.h"

namespace reference {

struct Reference::Parts : Hart {
    using Hart::Hart;

    // Runs until `limit` steps have been made, or until something may have changed.
    Stop advance(uint64_t limit);
    bool wake();
    void hear(size_t from);
    bool has_arrived() const {
        return progress.instructions() >= goal.instructions || pc == goal.pc || has_sent_text;
    }
    uint64_t cycles_left() const { return deadline - std::min(deadline, progress.cycles()); }
    void sample_lines() {
        const uint64_t sstc = bus.clint.mtime() >= privileged.stimecmp ? irq::STI : 0;
        privileged.lines = (bus.interrupt_lines() | sstc) & privileged.device_interrupts;
    }
    std::optional<uint64_t> cycles_to_timer(uint64_t interrupts) const;

    std::vector<Difference> differences;
    Goal goal;
    std::string last_sent;  // as many bytes as the goal's text has
    bool has_sent_text = false;
    uint64_t deadline = ~uint64_t{0};
};

// Until the first of the timers behind these interrupts fires.
std::optional<uint64_t> Reference::Parts::cycles_to_timer(uint64_t interrupts) const {
    const auto machines = interrupts & irq::MTI ? bus.clint.cycles_to_timer() : std::nullopt;
    if (!(interrupts & privileged.device_interrupts & irq::STI)) return machines;
    const auto supervisors = bus.clint.cycles_until(privileged.stimecmp);
    return machines && (!supervisors || machines < supervisors) ? machines : supervisors;
}

// Ends a WFI, skipping the time to the timer if that is what it takes.
bool Reference::Parts::wake() {
    const auto woken = [&] { return (privileged.mip() & privileged.mie) != 0; };
    if (!woken()) {
        const uint64_t to_timer = cycles_to_timer(privileged.mie).value_or(0);
        progress.skipped_cycles += std::min(to_timer, cycles_left());
        sample_lines();
    }
    waiting = !woken();
    return woken();
}

void Reference::Parts::hear(size_t from) {
    last_sent += bus.uart.output.substr(from);
    last_sent.erase(0, last_sent.size() - std::min(last_sent.size(), goal.text.size()));
    has_sent_text = last_sent == goal.text;
}

Stop Reference::Parts::advance(uint64_t limit) {
    if (bus.exit_code) return Stop::exit;
    if (has_arrived()) return Stop::arrived;
    sample_lines();
    const bool awake = !waiting || wake();
    if (!cycles_left()) return Stop::limit;
    if (!awake) return Stop::idle;
    if (take_interrupt()) return Stop::limit;

    const uint64_t quiet =
        std::min(cycles_left(), cycles_to_timer(irq::MTI | irq::STI).value_or(deadline));
    const uint64_t to_goal = goal.instructions - progress.instructions();
    const size_t sent = bus.uart.output.size();
    run_until(std::min(limit, progress.steps + std::min(quiet, to_goal)));
    if (bus.uart.output.size() != sent && !goal.text.empty()) hear(sent);

    if (std::exchange(caught_ebreak, false)) return Stop::breakpoint;
    if (std::exchange(stored_to_watched, false)) return Stop::watch;
    return bus.exit_code ? Stop::exit : Stop::limit;
}

Reference::Reference(Config config) : parts(std::make_unique<Parts>(std::move(config))) {}
Reference::Reference(Reference&&) = default;
Reference::~Reference() = default;

bool Reference::check(const Retirement& actual) {
    check_step(*parts, actual, parts->differences);
    return parts->differences.empty();
}

Stop Reference::run(uint64_t steps) {
    const uint64_t& made = parts->progress.steps;
    const uint64_t end = made + std::min(steps, ~made);
    while (made < end && parts->cycles_left()) {
        const Stop stop = parts->advance(end);
        if (stop != Stop::limit) return stop;
    }
    return Stop::limit;
}

Stop Reference::step() { return parts->advance(0); }

const std::vector<Difference>& Reference::differences() const { return parts->differences; }
const Retirement& Reference::expected() const { return parts->record; }

void Reference::set_deadline(uint64_t cycle) { parts->deadline = cycle; }
void Reference::watch(uint64_t address) { parts->watched_word = address / 8; }
void Reference::catch_ebreak(bool on) { parts->catches_ebreak = on; }

void Reference::set_goal(Goal goal) {
    parts->stop_pc = goal.pc;
    parts->goal = std::move(goal);
}

HiddenState Reference::stop_running_alone(bool custom_csrs_are_modelled) {
    set_goal({});
    // The reference waits after its WFI, and the hardware in it. So one that only input can end
    // is taken back.
    parts->sample_lines();
    if (parts->waiting && !parts->wake()) {
        set_pc(pc() - 4);
        parts->progress.steps--;
    }
    parts->privileged.lines = 0;
    parts->mmu.fence();  // The hardware starts with empty TLBs and caches.
    parts->mmu.fence_code();
    if (!custom_csrs_are_modelled) parts->config.read_custom_csr = nullptr;
    return hidden_state(*parts);
}

std::vector<DeviceAccess> Reference::device_setup() const { return reference::device_setup(*parts); }

void Reference::keep_reservation_over_traps() { parts->config.traps_end_reservation = false; }

std::string Reference::take_input() {
    const std::deque<char> input = std::exchange(parts->bus.uart.input, {});
    return {input.begin(), input.end()};
}

void Reference::set_interrupt_source(unsigned source, bool level) {
    parts->bus.plic.set_level(source, level);
}
VirtioBlock& Reference::virtio_block() { return parts->bus.virtio_block; }
void Reference::lend_counters(bool lent) { parts->privileged.lend_counters(lent); }
void Reference::end_reservation() { parts->reservation.reset(); }
void Reference::end_reservation_of(uint64_t address) {
    if (parts->reservation == address / (parts->config.xlen / 8)) parts->reservation.reset();
}
void Reference::send_input(const std::string& bytes) {
    std::deque<char>& input = parts->bus.uart.input;
    input.insert(input.end(), bytes.begin(), bytes.end());
}
size_t Reference::pending_input() const { return parts->bus.uart.input.size(); }
bool Reference::uart_listening() const { return parts->bus.uart.listening(); }
std::string Reference::take_output() { return std::exchange(parts->bus.uart.output, {}); }
unsigned Reference::exit_code() const { return parts->bus.exit_code.value_or(0); }
uint64_t Reference::cycles() const { return parts->progress.cycles(); }
uint64_t Reference::instructions() const { return parts->progress.instructions(); }
uint64_t Reference::traps() const { return parts->progress.traps; }

uint64_t Reference::pc() const { return parts->pc; }
void Reference::set_pc(uint64_t value) {
    parts->pc = value & parts->config.xlen_mask() & ~uint64_t{1};
    parts->waiting = false;
}
unsigned Reference::mode() const { return parts->privileged.mode; }
uint64_t Reference::read_register(unsigned index) const { return parts->x[index % 32]; }
void Reference::write_register(unsigned index, uint64_t value) {
    if (index % 32) parts->x[index % 32] = value & parts->config.xlen_mask();
}
unsigned Reference::float_bits() const { return parts->privileged.float_bits; }
uint64_t Reference::read_float_register(unsigned index) const { return parts->f[index % 32]; }
void Reference::write_float_register(unsigned index, uint64_t value) {
    parts->f[index % 32] = float_bits() == 64 ? value : static_cast<uint32_t>(value);
}

std::optional<uint64_t> Reference::read_csr(unsigned number) const {
    return parts->privileged.read(number);
}
bool Reference::write_csr(unsigned number, uint64_t value) {
    if (number >> 10 == 3 || !read_csr(number)) return false;
    parts->write_csr(number, value & parts->config.xlen_mask(), 0);
    return true;
}

bool Reference::read_physical(uint64_t address, void* bytes, size_t count) const {
    const uint8_t* storage = parts->bus.storage(address, count);
    if (storage && count) std::memcpy(bytes, storage, count);
    return storage;
}
bool Reference::write_physical(uint64_t address, const void* bytes, size_t count) {
    uint8_t* storage = parts->bus.storage(address, count);
    if (storage && count) std::memcpy(storage, bytes, count);
    if (storage) parts->mmu.rewritten_code.accept(address, storage, count);
    return storage;
}
std::optional<uint64_t> Reference::translate(uint64_t address) const {
    return parts->mmu.peek(address);
}

Hart& Reference::hart() { return *parts; }

TrapLog Reference::trap_log() const { return parts->trap_log.as_of(instructions()); }
bool Reference::may_be_interrupted() const {
    const Privileged& privileged = parts->privileged;
    // With one hart, a software interrupt comes only from the program itself.
    return privileged.enabled_interrupts() & (~(irq::MSI | irq::SSI) | privileged.mip());
}
bool Reference::ran_rewritten_code() const {
    return parts->mmu.rewritten_code.has_changed(parts->record.pc, parts->record.instruction);
}
uint64_t Reference::first_rewritten_code() const { return parts->mmu.rewritten_code.first_run; }

}  // namespace reference
