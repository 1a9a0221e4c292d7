// The loop around a Verilated design: its RAM, its console, and the lock-step check.
#pragma once

#include <deque>
#include <memory>
#include <random>

#include "blame.h"
#include "events.h"
#include "lockstep.h"
#include "machine.h"
#include "model.h"
#include "ram.h"
#include "sampler.h"
#include "storage.h"

namespace harness {

class JtagLink;
class ReferenceMachine;

// One cycle of the pipeline, for the viewer and for reports.
struct Snapshot {
    uint64_t cycle = 0;
    uint32_t retired = 0;
    Stages stages;
    uint8_t events[MOST_EVENTS / 8] = {};
};

class Hardware : public Machine {
public:
    Hardware(Model* model, const reference::Config& config, unsigned events, bool check);

    // hardware.cpp
    bool load(uint64_t address, const void* bytes, size_t count) override;
    void insert_disk(reference::Disk* disk) override;
    Stop run(uint64_t work, uint64_t deadline) override;
    Status status() const override;
    void send_input(const std::string& bytes) override;
    std::string take_output() override;
    void watch_tohost(uint64_t address) override { tohost_address = address; }
    uint64_t take_tohost() override;
    bool open_wave(const char* path, uint64_t begin, uint64_t end);
    void close_wave() { model->close_wave(); }
    int wave_error() const { return model->wave_error; }
    reference::TrapLog trap_log() const override { return traps.as_of(counts.instructions); }
    bool may_be_interrupted() const override;
    uint64_t first_rewritten_code() const override;
    void delay_bus(uint64_t seed) { bus_delays.emplace(seed); }
    Snapshot snapshot() const;
    void start_sampling() { sampler.emplace(state_of(*model)); }
    void change_model(Model* next);  // for another of the same design, which goes on from here
    // After a mismatch.
    virtual const Retirement& expected() const { return lock_step->reference.expected(); }
    virtual const std::vector<reference::Difference>& differences() const {
        return lock_step->reference.differences();
    }

    // host.cpp
    Stop step() override;
    std::optional<uint64_t> read_register(unsigned number) override;
    bool write_register(unsigned number, uint64_t value) override;
    bool read_memory(uint64_t address, uint8_t* bytes, size_t count, bool physical) override;
    bool write_memory(uint64_t address, const uint8_t* bytes, size_t count, bool physical) override;
    void catch_ebreak(bool on) override;
    void fence_code() override;
    std::optional<uint64_t> execute(uint32_t instruction);

    // take_over.cpp
    void copy_ram(const ReferenceMachine& from, uint64_t address, uint64_t count);
    bool wait_for_devices(uint64_t most_cycles);  // false if one is still busy
    // The run starts here. With `check`, the reference goes on in lock step.
    void take_over(ReferenceMachine& from, bool check);
    bool reserve(uint64_t address);

    std::optional<LockStep> lock_step;
    std::shared_ptr<JtagLink> jtag;
    EventCounts event_counts;
    std::optional<Blame> blame;
    std::optional<Sampler> sampler;
    Retirement actual;       // the last thing that the core reported
    bool keeping_snapshots = false;  // one of each cycle
    std::vector<Snapshot> snapshots;

protected:  // ForeignHardware builds on these.
    friend class JtagLink;
    static constexpr uint64_t STUCK_CYCLES = 1'000'000;
    static constexpr uint64_t NOWHERE = ~uint64_t{0} - 8;

    void reset();
    void tick();
    void serve_ram();
    void serve_console();
    virtual void count_cycle();
    virtual void retire();
    void retire_paired();
    void check_and_count();
    void note_store();
    void note_csr();
    void sleep(uint64_t deadline);
    Stop take_stop();
    bool finished() const { return stop >= Stop::exit; }

    virtual bool halt();
    void resume(bool for_one_instruction);
    std::optional<uint64_t> execute_with(uint32_t instruction, uint64_t rs1, uint64_t rs2 = 0);
    unsigned access_size(uint64_t address, size_t count) const;

    std::unique_ptr<Model> model;
    unsigned xlen, float_bits, cycles_per_tick;
    Ram ram;
    Storage storage;
    Pins pins;
    HostRequest host;
    Status counts;
    Stop stop = Stop::limit;
    bool started = false;
    reference::TrapLog traps;
    bool has_enabled_interrupts = false;

    std::deque<uint8_t> input;
    std::string output;
    std::optional<std::mt19937_64> bus_delays;
    uint64_t wave_begin = 0, wave_end = 0;
    uint64_t finisher_address = NOWHERE, finisher_stored_until = 0, cycles_after_finisher = 0;
    uint64_t tohost_address = NOWHERE, tohost = 0;
    uint64_t uart_address = NOWHERE, bytes_stored = 0, bytes_sent = 0;
    uint64_t idle_cycles = 0;
};

}  // namespace harness
