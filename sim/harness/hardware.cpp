#include "hardware.h"

#include <algorithm>
#include <utility>

#include "../reference/float_decode.h"
#include "jtag_link.h"

namespace harness {
namespace {

// Long enough for a store or an interrupt to pass through the registers on its way.
constexpr uint64_t SETTLING_CYCLES = 16;

const reference::Region* find_region(const reference::Config& config, const char* name) {
    for (const auto& region : config.regions)
        if (region.name == name) return &region;
    return nullptr;
}

}  // namespace

Hardware::Hardware(Model* model, const reference::Config& config, unsigned events, bool check)
    : event_counts(events),
      model(model),
      xlen(config.xlen),
      float_bits(reference::float_width(config)),
      cycles_per_tick(config.cycles_per_tick),
      ram(config.regions) {
    if (check) lock_step.emplace(config);
    if (auto finisher = find_region(config, "finisher")) finisher_address = finisher->base;
    if (auto uart = find_region(config, "uart")) uart_address = uart->base;
    counts.pc = config.reset_address;
    recorder.float_bits = float_bits;
}

bool Hardware::load(uint64_t address, const void* bytes, size_t count) {
    // The ROM is part of the Verilog, but the reference needs its copy.
    if (lock_step) lock_step->reference.write_physical(address, bytes, count);
    return ram.load(address, bytes, count);
}

void Hardware::insert_disk(reference::Disk* disk) {
    storage.disk = disk;
    pins.disk_sectors = disk ? disk->sectors : 0;
}

Stop Hardware::run(uint64_t work, uint64_t deadline) {
    reset();
    if (host.halt && stop == Stop::limit) resume(false);
    for (; work && stop == Stop::limit && counts.cycles < deadline; work--) {
        tick();
        if (pins.sleeping) sleep(deadline);
        if (pins.host_halted && stop == Stop::limit) {
            halt();
            stop = Stop::breakpoint;
        }
    }
    // The program's last bytes may still be in the UART's queue as it exits.
    if (stop == Stop::exit || stop == Stop::tohost)
        for (uint64_t waited = 0; waited < SETTLING_CYCLES && bytes_sent < bytes_stored; waited++)
            tick();
    return take_stop();
}

Stop Hardware::take_stop() { return finished() ? stop : std::exchange(stop, Stop::limit); }

void Hardware::reset() {
    if (std::exchange(started, true)) return;
    model->drive_host(host);
    pins.rst = true;
    for (int edge = 0; edge < 3; edge++) model->tick(pins);
    pins.rst = false;
}

void Hardware::tick() {
    model->tick(pins);
    if (sampler) sampler->count_cycle();
    pins.skip_ticks = 0;
    if (jtag) jtag->after_tick();
    if (bus_delays) pins.bus_delays = (*bus_delays)() & 0xff;
    serve_ram();
    if (pins.disk_valid) storage.serve(pins, xlen / 8);
    if (pins.dma_write && lock_step)
        lock_step->coherent_writes.add(pins.dma_address & -uint64_t{xlen / 8}, pins.dma_write_data,
                                       pins.dma_mask, pins.dma_after);
    serve_console();
    if (finished()) return;  // The core runs on only so that the host can read its memory.
    if (!pins.host_halted && !(jtag && jtag->holds_core())) count_cycle();
    if (pins.paired_valid && pins.paired_ahead) retire_paired();
    if (pins.retire_valid && stop != Stop::mismatch) retire();
    if (pins.paired_valid && !pins.paired_ahead && stop != Stop::mismatch) retire_paired();
    if (pins.assertion_failed) stop = Stop::assertion;
    // The finisher fires while its store is still in the pipeline, behind older instructions.
    if (pins.exit_valid && !finished() &&
        (counts.cycles < finisher_stored_until || ++cycles_after_finisher > 1000)) {
        counts.exit_code = pins.exit_code;
        stop = Stop::exit;
    }
}

void Hardware::serve_ram() {
    if (pins.ram1_valid) pins.ram1_read_data = ram.read(pins.ram1_address);
    if (!pins.ram0_valid) return;
    pins.ram0_read_data = ram.read(pins.ram0_address);
    if (!pins.ram0_write) return;
    ram.write(pins.ram0_address, pins.ram0_write_data, pins.ram0_mask);
    if (pins.ram0_by_device && lock_step)
        lock_step->device_wrote(pins.ram0_address, pins.ram0_write_data, pins.ram0_mask,
                                counts.cycles);
}

void Hardware::serve_console() {
    if (pins.uart_tx_valid && (!finished() || bytes_sent < bytes_stored)) {
        output.push_back(static_cast<char>(pins.uart_tx_data));
        bytes_sent++;
    }
    pins.uart_rx_valid = !input.empty() && pins.uart_rx_ready;
    if (pins.uart_rx_valid) {
        pins.uart_rx_data = input.front();
        input.pop_front();
        idle_cycles = 0;
    }
}

void Hardware::count_cycle() {
    if (counts.cycles < wave_end && counts.cycles >= wave_begin) model->dump_wave(counts.cycles);
    if (keeping_snapshots) snapshots.push_back(snapshot());
    if (blame) blame->count(snapshot().stages, pins.events);
    event_counts.add(pins.events);
    counts.cycles++;
    if (++counts.stalled_cycles > STUCK_CYCLES) stop = Stop::stuck;
}

void Hardware::retire() {
    model->read_retirement(actual);
    if (lock_step) lock_step->coherent_writes.catch_up(lock_step->reference, actual);
    actual.virtual_address = actual.address;
    actual.beside = 0;
    check_and_count();
}

void Hardware::retire_paired() {
    actual = {};
    model->read_paired(actual);
    actual.beside = 1 + pins.paired_ahead;
    check_and_count();
}

void Hardware::check_and_count() {
    counts.pc = actual.pc;
    idle_cycles = 0;
    if (lock_step && !lock_step->check(actual, counts.cycles)) {
        stop = Stop::mismatch;
        return;
    }
    const Retirement& done = lock_step ? lock_step->reference.expected() : actual;
    recorder.note(done, counts.cycles, actual.tag, actual.beside);
    if (actual.trap) {
        counts.traps++;
        traps.note(actual, counts.cycles - 1, counts.instructions);
        return;
    }
    counts.instructions++;
    counts.stalled_cycles = 0;
    if (actual.csr_changed) note_csr();
    if (actual.store) note_store();
}

void Hardware::note_csr() {
    constexpr unsigned MIE = 0x304, SIE = 0x104;
    if (traps.is_return(actual.instruction) || traps.is_trap_vector(actual.csr))
        traps.leave_handler(counts.instructions);
    has_enabled_interrupts |= (actual.csr == MIE || actual.csr == SIE) && actual.csr_value;
}

// Without the reference, to ask the core would halt it, and change its timing.
bool Hardware::may_be_interrupted() const {
    return lock_step ? lock_step->reference.may_be_interrupted() : has_enabled_interrupts;
}

uint64_t Hardware::first_rewritten_code() const {
    return lock_step ? lock_step->reference.first_rewritten_code() : 0;
}

void Hardware::note_store() {
    bytes_stored += actual.address == uart_address;
    if (actual.address == finisher_address) finisher_stored_until = counts.cycles + SETTLING_CYCLES;
    if (uint64_t offset = actual.address - tohost_address; offset < 8) {
        uint64_t lanes = ~uint64_t{0} >> (64 - (8 << actual.size)) << 8 * offset;
        tohost = (tohost & ~lanes) | (actual.store_value << 8 * offset & lanes);
        if (!finished()) stop = Stop::tohost;
    }
}

// In WFI nothing happens until an interrupt, so time leaps to just before the timer's.
void Hardware::sleep(uint64_t deadline) {
    bool should_have_woken = pins.timer_armed && pins.timer_ticks == 0;
    if (!should_have_woken) counts.stalled_cycles = 0;
    idle_cycles = pins.idle ? idle_cycles + 1 : 0;
    if (idle_cycles < SETTLING_CYCLES || stop != Stop::limit) return;
    if (!pins.timer_armed) {
        stop = Stop::idle;
    } else if (pins.timer_ticks > 2) {
        uint64_t allowed = (deadline - counts.cycles) / cycles_per_tick;
        pins.skip_ticks = std::min<uint64_t>(pins.timer_ticks - 2, allowed);
        uint64_t skipped = uint64_t{pins.skip_ticks} * cycles_per_tick;
        counts.cycles += skipped;
        counts.skipped_cycles += skipped;
    }
    idle_cycles = 0;
}

void Hardware::change_model(Model* next) {
    const State from = state_of(*model), to = state_of(*next);
    for (const auto& [name, part] : to) {
        if (name == Sampler::SHORTCUT) std::memset(part.bytes, 0, part.size);
        else std::memcpy(part.bytes, from.at(name).bytes, part.size);
    }
    if (sampler) sampler->follow(to);
    model.reset(next);
}

Status Hardware::status() const {
    Status now = counts;
    now.pending_input = input.size();
    now.listening = pins.uart_listening;
    return now;
}

Snapshot Hardware::snapshot() const {
    Snapshot now;
    now.cycle = counts.cycles;
    now.retired = pins.retire_valid + pins.paired_valid;
    model->read_stages(now.stages);
    std::memcpy(now.events, pins.events, sizeof now.events);
    return now;
}

void Hardware::send_input(const std::string& bytes) {
    input.insert(input.end(), bytes.begin(), bytes.end());
}

std::string Hardware::take_output() { return std::exchange(output, {}); }

uint64_t Hardware::take_tohost() { return std::exchange(tohost, 0); }

bool Hardware::open_wave(const char* path, uint64_t begin, uint64_t end) {
    wave_begin = begin;
    wave_end = end;
    return model->open_wave(path);
}

}  // namespace harness
