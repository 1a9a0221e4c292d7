// The reference by itself, as the fast simulator for software work.
#pragma once

#include "../reference/reference.h"
#include "machine.h"

namespace harness {

class ReferenceMachine final : public Machine {
public:
    explicit ReferenceMachine(const reference::Config& config) : reference(config) {
        recorder.float_bits = reference.float_bits();
    }

    bool load(uint64_t address, const void* bytes, size_t count) override;
    void insert_disk(reference::Disk* disk) override { reference.virtio_block().disk = disk; }
    Stop run(uint64_t work, uint64_t deadline) override;
    Status status() const override;
    void send_input(const std::string& bytes) override { reference.send_input(bytes); }
    std::string take_output() override { return reference.take_output(); }
    void watch_tohost(uint64_t address) override;
    uint64_t take_tohost() override;
    Stop step() override;
    std::optional<uint64_t> read_register(unsigned number) override;
    bool write_register(unsigned number, uint64_t value) override;
    bool read_memory(uint64_t address, uint8_t* bytes, size_t count, bool physical) override;
    bool write_memory(uint64_t address, const uint8_t* bytes, size_t count, bool physical) override;
    void catch_ebreak(bool on) override { reference.catch_ebreak(on); }
    void fence_code() override {}
    reference::TrapLog trap_log() const override { return reference.trap_log(); }
    bool may_be_interrupted() const override { return reference.may_be_interrupted(); }
    uint64_t first_rewritten_code() const override { return reference.first_rewritten_code(); }

    reference::Reference reference;
    uint64_t tohost_address = 0;

private:
    static constexpr uint64_t STUCK_TRAPS = 100'000;

    uint64_t traps_in_a_row = 0;
};

}  // namespace harness
