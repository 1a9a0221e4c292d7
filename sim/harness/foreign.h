// The harness for a ForeignCore, which reports little, cannot be halted, and may settle the
// specification's open choices in its own way.
#pragma once

#include "hardware.h"
#include "open_csrs.h"
#include "store_check.h"

namespace harness {

class ForeignHardware final : public Hardware {
public:
    ForeignHardware(Model* model, const reference::Config& config, bool check, unsigned interrupts);

    void fix_bits(unsigned csr, uint64_t mask, uint64_t value);
    void start_register_as(unsigned number, uint64_t value);
    // For --skip: runs until the instruction at `pc` has retired, and neither checks nor counts.
    bool run_unseen(uint64_t pc);
    bool has_write_back_cache = false;

    // Registers are known from the reports, and memory is the RAM itself.
    std::optional<uint64_t> read_register(unsigned number) override;
    bool read_memory(uint64_t address, uint8_t* bytes, size_t count, bool physical) override;
    bool write_memory(uint64_t address, const uint8_t* bytes, size_t count, bool physical) override;

    const Retirement& expected() const override { return wanted; }
    const std::vector<reference::Difference>& differences() const override { return wrong; }

private:
    struct HostWrite {
        uint64_t address, count, cycle;
    };

    bool halt() override { return false; }
    void count_cycle() override;
    void retire() override;

    void fill_in_access();
    void follow_into_interrupt();
    bool check();
    void compare();
    bool may_differ() const;
    bool blames_store(std::optional<StoreCheck::Fault> fault);
    void count(const Retirement& done);

    const bool has_traps;
    const std::vector<reference::Region> regions;
    Watch watch;
    StoreCheck stores;
    OpenCsrs csrs;
    Retirement wanted;
    std::vector<reference::Difference> wrong;
    std::deque<HostWrite> host_writes;
    uint64_t last_retired = 0;
    bool unseen = false;
    uint64_t raised_until[16] = {};  // for each interrupt, the cycle after its wire was last high
};

}  // namespace harness
