// Puts the Verilated coosca_sim behind model.h. This file is compiled once for each design.
#include "../model.h"

#include <cerrno>
#include <cstring>
#include <utility>

#include "Vcoosca_sim.h"
#include "device_clocks.h"
#include "jtag_ports.h"
#include "prelude.h"
#include "state.h"

namespace harness {
namespace {

constexpr uint64_t NANOSECONDS_A_CYCLE = 10;

// Verilator makes a port an integer or an array of words, by its width.
template <typename Array, typename Port>
void copy_bits(Array& into, const Port& port) {
    static_assert(sizeof(Port) <= sizeof(Array), "the design has too many events or stages");
    std::memcpy(&into, &port, sizeof(Port));
}

struct Context : VerilatedContext {
    Context() {
        threads(1);
        fatalOnError(false);  // a failed Assert ends the run, not the Python process
        traceEverOn(VM_TRACE);
    }
};

#if VM_TRACE_VCD
// Verilator takes a failed write as fatal, and then waits for a lock that it holds itself.
struct ForgivingFile final : VerilatedVcdFile {
    explicit ForgivingFile(int& error) : error(error) {}
    ssize_t write(const char* bytes, ssize_t count) override {
        const ssize_t written = error ? count : VerilatedVcdFile::write(bytes, count);
        if (written >= 0 || errno == EINTR || errno == EAGAIN) return written;
        error = errno;
        return count;
    }
    int& error;
};
#endif

class VerilatedDesign final : public Model {
public:
    VerilatedDesign() {
        top.eval();
        device_clocks.start(top);
#ifdef EITHER_EDGE  // The flat form's first pass is the cycle before the first edge.
        top.clk = 1;
        top.eval();
#endif
    }
    ~VerilatedDesign() override {
        Verilated::threadContextp(&context);
        top.final();
    }

    void tick(Pins& pins) override {
        top.rst = pins.rst;
        top.ram0_read_data = pins.ram0_read_data;
        top.ram1_read_data = pins.ram1_read_data;
        top.uart_rx_valid = pins.uart_rx_valid;
        top.uart_rx_data = pins.uart_rx_data;
        top.skip_ticks = pins.skip_ticks;
        top.bus_delays = pins.bus_delays;
        top.disk_sectors = pins.disk_sectors;
        top.disk_read_data = pins.disk_read_data;
        top.disk_error = pins.disk_error;

#ifdef EITHER_EDGE  // The Verilog of coosca/netlist/flat needs one evaluation a cycle, not two.
        top.clk = !top.clk;
#else
        if (!std::exchange(at_rising_edge, false)) run_to_rising_edge([](double) {});
        top.clk = 1;
#endif
        top.eval();

        pins.ram0_valid = top.ram0_valid;
        if (pins.ram0_valid) {
            pins.ram0_address = top.ram0_address;
            pins.ram0_write = top.ram0_write;
            pins.ram0_mask = top.ram0_mask;
            pins.ram0_write_data = top.ram0_write_data;
            pins.ram0_by_device = top.ram0_by_device;
        }
        pins.disk_valid = top.disk_valid;
        if (pins.disk_valid) {
            pins.disk_write = top.disk_write;
            pins.disk_sector = top.disk_sector;
            pins.disk_word = top.disk_word;
            pins.disk_write_data = top.disk_write_data;
        }
        pins.dma_write = top.dma_write;
        if (pins.dma_write) {
            pins.dma_address = top.dma_address;
            pins.dma_after = top.dma_after;
            pins.dma_mask = top.dma_mask;
            pins.dma_write_data = top.dma_write_data;
        }
        pins.ram1_valid = top.ram1_valid;
        pins.ram1_address = top.ram1_address;
        pins.uart_tx_valid = top.uart_tx_valid;
        pins.uart_tx_data = top.uart_tx_data;
        pins.uart_rx_ready = top.uart_rx_ready;
        pins.uart_listening = top.uart_listening;
        pins.exit_valid = top.exit_valid;
        pins.exit_code = top.exit_code;
        pins.sleeping = top.sleeping;
        pins.idle = top.idle;
        pins.timer_armed = top.timer_armed;
        pins.timer_ticks = top.timer_ticks;
        pins.retire_valid = top.retire_valid;
        pins.paired_valid = top.paired_valid;
        pins.paired_ahead = top.paired_ahead;
        pins.host_halted = top.host_halted;
        pins.assertion_failed = context.gotError() || top.ranks_clash;
        copy_bits(pins.events, top.events);
    }

    void read_retirement(reference::Retirement& into) const override {
#define COPY(member) into.member = top.retire_##member;
        FOR_EACH_REPORTED(COPY)
#undef COPY
    }

    void read_paired(reference::Retirement& into) const override {
#define COPY(member) into.member = top.paired_##member;
        FOR_EACH_PAIRED(COPY)
#undef COPY
    }

    void read_stages(Stages& into) const override {
        into.valid = top.stage_valid;
        into.leaving = top.stage_leaving;
        into.flushed = top.stage_flushed;
        copy_bits(into.pc, top.stage_pc);
        copy_bits(into.tag, top.stage_tag);
    }

    Watch read_watch() const override { return watch_of(top, 0); }

    void drive_host(const HostRequest& request) override {
        top.host_halt = request.halt;
        top.host_resume = request.resume;
        top.host_catch_ebreak = request.catch_ebreak;
        top.host_execute = request.execute;
        top.host_instruction = request.instruction;
        top.host_use_operands = request.use_operands;
        top.host_rs1 = request.rs1;
        top.host_rs2 = request.rs2;
        top.host_physical = request.physical;
        top.host_jump = request.jump;
    }

    HostAnswer read_host() const override {
        return {top.host_pc, top.host_result, top.host_done != 0, top.host_failed != 0};
    }

    void exchange_jtag(JtagPins& pins) override { JtagPorts<Vcoosca_sim>::exchange(top, pins); }

    void visit_state(StateVisitor visit, void* extra) override { visit_state_of(top, visit, extra); }

#if VM_TRACE
    bool open_wave(const char* path) override {
        top.trace(&wave, 99);
        wave.open(path);
        return wave.isOpen();
    }

    void dump_wave(uint64_t cycle) override {
        errno = 0;
        const uint64_t start = cycle * NANOSECONDS_A_CYCLE;
        uint64_t last = 0;
        wave.dump(start);
        run_to_rising_edge([&](double part) {
            const uint64_t now = part * NANOSECONDS_A_CYCLE;
            if (now > last && now < NANOSECONDS_A_CYCLE) wave.dump(start + (last = now));
        });
        at_rising_edge = true;
        note_failed_write();
    }

    void close_wave() override {
        errno = 0;
        wave.close();
        note_failed_write();
    }
#else
    bool open_wave(const char*) override { return false; }
    void dump_wave(uint64_t) override {}
    void close_wave() override {}
#endif

private:
    // The FST writer ignores a write that fails, so errno is the only sign of one.
    void note_failed_write() {
        if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO) wave_error = errno;
    }

    // `after_edge` is told how much of the cycle has passed, up to 1.
    template <typename AfterEdge>
    void run_to_rising_edge(AfterEdge after_edge) {
        device_clocks.run_half_a_cycle(top, [&](double part) {
            if (part < 1) after_edge(part / 2);
        });
        top.clk = 0;
        top.eval();
        after_edge(0.5);
        device_clocks.run_half_a_cycle(top, [&](double part) { after_edge(0.5 + part / 2); });
    }

    DeviceClocks<Vcoosca_sim> device_clocks;
    bool at_rising_edge = false;  // Writing a wave has run the rest of this cycle already.
    Context context;
    Vcoosca_sim top{&context, ""};
#if VM_TRACE_VCD
    ForgivingFile file{wave_error};
    WaveFile wave{&file};
#elif VM_TRACE
    WaveFile wave;
#endif
};

}  // namespace
}  // namespace harness

extern "C" __attribute__((visibility("default"))) harness::Model* coosca_new_model() {
    return new harness::VerilatedDesign;
}
