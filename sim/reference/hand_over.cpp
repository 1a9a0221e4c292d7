// A read may change a device, so each is copied before it is read.
#include "hand_over.h"

#include "hart.h"

namespace reference {
namespace {

struct Setup {
    std::vector<DeviceAccess>& accesses;
    uint64_t base;

    void write(uint64_t offset, unsigned bytes, uint64_t value) const {
        accesses.push_back({base + offset, bytes, true, value});
    }
    void read(uint64_t offset, unsigned bytes) const {
        accesses.push_back({base + offset, bytes, false, 0});
    }
};

void set_up(const Clint& clint, Setup setup) {
    for (uint64_t offset : {0, 0x4000, 0x4004, 0xbff8, 0xbffc})
        setup.write(offset, 4, clint.read(offset) & 0xffffffff);
}

void set_up(Plic plic, Setup setup) {
    for (unsigned source = 1; source < Plic::sources; source++)
        setup.write(4 * source, 4, plic.read(4 * source));
    for (uint64_t offset : {0x2000, 0x2080, 0x200000, 0x201000})  // enables and thresholds
        setup.write(offset, 4, plic.read(offset));
}

void set_up(Uart uart, Setup setup) {
    enum { DLL, DLM, IER = 1, IIR_FCR, LCR, MCR, SCR = 7 };
    constexpr uint8_t divisor_latch = 0x80, nothing_pending = 1;
    const auto copy = [&](unsigned offset) { setup.write(offset, 1, uart.read(offset)); };
    const auto select = [&](uint8_t line_control) {
        uart.write(LCR, line_control);
        setup.write(LCR, 1, line_control);
    };
    const uint8_t line_control = uart.read(LCR);
    select(divisor_latch);
    for (unsigned offset : {DLL, DLM}) copy(offset);
    select(0);
    for (unsigned offset : {IER, MCR, SCR}) copy(offset);

    uart.input.clear();  // It is given to the hardware later, and would hide the next interrupt.
    const uint8_t identity = uart.read(IIR_FCR);
    setup.write(IIR_FCR, 1, identity >> 7);
    // Enabling the transmitter's interrupt has raised it. The program may have seen it already.
    if (identity & nothing_pending) setup.read(IIR_FCR, 1);
    select(line_control);
}

// A source in service is one that is not pending although its line is high.
uint32_t claimed_sources(Plic plic) {
    for (unsigned source = 1; source < Plic::sources; source++) plic.set_level(source, true);
    return ~plic.read(0x1000) & ~1u;
}

}  // namespace

HiddenState hidden_state(const Hart& hart) {
    constexpr uint8_t napot = 24;
    HiddenState state{hart.privileged.mode, hart.reservation.has_value(),
                      hart.reservation.value_or(0) * (hart.config.xlen / 8),
                      claimed_sources(hart.bus.plic), hart.privileged.software_pending};
    Pmp pmp = hart.privileged.pmp;
    for (unsigned index = 0; index < hart.config.pmp_entries; index++) {
        pmp.write_config(index, napot);
        state.pmp_addresses[index] = pmp.read_address(index);
    }
    return state;
}

std::vector<DeviceAccess> device_setup(const Hart& hart) {
    std::vector<DeviceAccess> accesses;
    for (const Region& region : hart.config.regions) {
        const Setup setup{accesses, region.base};
        const Bus::Kind kind = hart.bus.find(region.base)->kind;
        if (kind == Bus::Kind::clint) set_up(hart.bus.clint, setup);
        if (kind == Bus::Kind::plic) set_up(hart.bus.plic, setup);
        if (kind == Bus::Kind::uart) set_up(hart.bus.uart, setup);
        if (kind == Bus::Kind::virtio_block)
            for (const auto& [offset, word] : hart.bus.virtio_block.restoring_writes())
                setup.write(offset, 4, word);
    }
    return accesses;
}

}  // namespace reference
