// For --skip: where the reference stops running alone, and what the hardware must then be told.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace reference {

class Hart;

// It is reached as soon as any one of these is.
struct Goal {
    uint64_t instructions = ~uint64_t{0};
    std::optional<uint64_t> pc;
    std::string text;  // has just been sent to the UART; empty for none
};

// The state that reading the registers and CSRs does not show. coosca/simulate/native.py mirrors both structures.
struct HiddenState {
    uint64_t mode = 0;
    uint64_t is_reserved = 0, reserved_address = 0;  // by LR
    uint64_t claimed_sources = 0;  // a bit for each interrupt that the PLIC has in service
    uint64_t software_pending = 0;  // mip, without what the devices add
    uint64_t pmp_addresses[64] = {};  // with the bit that only shows once an entry is NAPOT
};

struct DeviceAccess {
    uint64_t address, bytes, is_write, value;
};

HiddenState hidden_state(const Hart& hart);
// What software would do to bring the CLINT, the PLIC and the UART from reset to their state.
std::vector<DeviceAccess> device_setup(const Hart& hart);

}  // namespace reference
