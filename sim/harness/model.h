// What the harness sees of a design: the ports of coosca_sim (docs/simulation-ports.md).
// The harness is compiled once, and each design is a library of its own behind this interface.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../reference/retirement.h"
#include "watch.h"

namespace harness {

constexpr unsigned MOST_EVENTS = 512;
constexpr unsigned MOST_STAGES = 32;

// The ports that matter in every cycle.
struct Pins {
    // Inputs, taken at the next rising edge.
    uint64_t ram0_read_data = 0, ram1_read_data = 0;
    uint64_t disk_read_data = 0;
    uint32_t skip_ticks = 0, disk_sectors = 0;
    uint8_t uart_rx_data = 0, bus_delays = 0;
    bool rst = false, uart_rx_valid = false, disk_error = false;

    // Outputs, as they are after the edge.
    uint64_t ram0_write_data = 0;
    uint32_t ram0_address = 0, ram1_address = 0, timer_ticks = 0;
    uint16_t exit_code = 0;
    uint8_t ram0_mask = 0, uart_tx_data = 0;
    bool ram0_valid = false, ram0_write = false, ram0_by_device = false, ram1_valid = false;
    bool uart_tx_valid = false, uart_rx_ready = false, uart_listening = false;
    bool exit_valid = false, sleeping = false, idle = false, timer_armed = false;
    uint64_t disk_write_data = 0, dma_write_data = 0;
    uint32_t disk_sector = 0, dma_address = 0;
    uint8_t disk_word = 0, dma_mask = 0, dma_after = 0;
    bool disk_valid = false, disk_write = false, dma_write = false;
    bool paired_valid = false, paired_ahead = false;
    bool retire_valid = false, host_halted = false;
    bool assertion_failed = false;  // an Assert in the design, or a clash of ranks
    uint8_t events[MOST_EVENTS / 8] = {};
};

struct HostRequest {
    uint64_t rs1 = 0, rs2 = 0;
    uint32_t instruction = 0;
    bool halt = false, resume = false, catch_ebreak = false;
    bool execute = false, use_operands = false, physical = false, jump = false;
};

struct HostAnswer {
    uint64_t pc = 0, result = 0;
    bool done = false, failed = false;
};

// A JTAG port, and what the debugger does through it (coosca/core/probes/debugger.py).
struct JtagPins {
    bool tck = false, tms = true, tdi = false, hand_over = false;

    bool tdo = false, halted = false, busy = false, resetting = false, has_run = false;
    uint8_t cause = 0;
    uint64_t pc = 0;
    reference::Retirement ran;  // with `has_run`
};

// A bit or a word for each stage, the first stage first, and then for each second lane.
struct Stages {
    uint32_t valid = 0, leaving = 0, flushed = 0;
    uint32_t pc[MOST_STAGES] = {};
    uint8_t tag[MOST_STAGES] = {};
};

struct StatePart {
    void* bytes;
    size_t size;
};
using StateVisitor = void (*)(void* extra, const char* name, StatePart part);

class Model {
public:
    virtual ~Model() = default;
    virtual void tick(Pins& pins) = 0;
    virtual void read_retirement(reference::Retirement& into) const = 0;
    virtual void read_paired(reference::Retirement& into) const = 0;  // the members that it has
    virtual void read_stages(Stages& into) const = 0;
    virtual Watch read_watch() const = 0;
    virtual void drive_host(const HostRequest& request) = 0;
    virtual HostAnswer read_host() const = 0;
    virtual void exchange_jtag(JtagPins& pins) = 0;  // sets the inputs, and reads the outputs
    virtual void visit_state(StateVisitor visit, void* extra) = 0;  // only of a flat model

    // These do nothing unless the model was built for waves.
    virtual bool open_wave(const char* path) = 0;
    virtual void dump_wave(uint64_t cycle) = 0;
    virtual void close_wave() = 0;
    int wave_error = 0;  // the errno of a write to the wave that failed
};

}  // namespace harness
