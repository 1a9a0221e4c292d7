#include "devices.h"

namespace reference {
namespace {

constexpr uint64_t msip_offset = 0, mtimecmp_offset = 0x4000, mtime_offset = 0xbff8;

constexpr uint64_t plic_pending = 0x1000, plic_enables = 0x2000, plic_enables_stride = 0x80;
constexpr uint64_t plic_contexts = 0x200000, plic_contexts_stride = 0x1000;

enum UartRegister { RBR_THR, IER, IIR_FCR, LCR, MCR, LSR, MSR, SCR };

}  // namespace

uint64_t Clint::read(uint64_t offset) const {
    const uint64_t word = offset & ~uint64_t{7};
    const uint64_t value = word == msip_offset             ? msip
                           : word == mtimecmp_offset       ? mtimecmp
                           : word == mtime_offset ? mtime()
                                                           : 0;
    return value >> 8 * (offset & 7);
}

void Clint::write(uint64_t offset, unsigned bytes, uint64_t value) {
    const uint64_t word = offset & ~uint64_t{7}, place = 8 * (offset & 7);
    const uint64_t mask = ~uint64_t{0} >> (64 - 8 * bytes) << place;
    const uint64_t merged = (read(word) & ~mask) | (value << place & mask);
    if (word == msip_offset) msip = merged & 1;
    if (word == mtimecmp_offset) mtimecmp = merged;
    if (word == mtime_offset) adjustment += merged - mtime();
}

std::optional<uint64_t> Clint::cycles_until(uint64_t due) const {
    if (mtime() >= due || due >> 63) return {};
    const uint64_t ticks = std::min(due - mtime(), uint64_t{1} << 40);  // avoids overflow
    return ticks * cycles_per_tick - progress.cycles() % cycles_per_tick;
}

unsigned Plic::best(unsigned context) const {
    unsigned winner = 0;
    for (uint32_t rest = pending() & enabled[context]; rest; rest &= rest - 1) {
        const unsigned source = __builtin_ctz(rest);
        if (priority[source] > priority[winner]) winner = source;
    }
    return winner;
}

void Plic::set_level(unsigned source, bool level) {
    if (source && source < sources) levels = (levels & ~(1u << source)) | uint32_t{level} << source;
}

uint32_t Plic::read(uint64_t offset) {
    if (offset < 4 * sources) return priority[offset / 4];
    if (offset == plic_pending) return pending();
    for (unsigned context : {0, 1}) {
        const uint64_t base = plic_contexts + context * plic_contexts_stride;
        if (offset == plic_enables + context * plic_enables_stride) return enabled[context];
        if (offset == base) return threshold[context];
        if (offset == base + 4) {
            const unsigned source = best(context);
            claimed |= 1u << source;
            return source;
        }
    }
    return 0;
}

void Plic::write(uint64_t offset, uint32_t value) {
    if (offset >= 4 && offset < 4 * sources) priority[offset / 4] = value & 7;
    for (unsigned context : {0, 1}) {
        const uint64_t base = plic_contexts + context * plic_contexts_stride;
        if (offset == plic_enables + context * plic_enables_stride) enabled[context] = value & ~1u;
        if (offset == base) threshold[context] = value & 7;
        if (offset == base + 4 && value < sources) claimed &= ~(1u << value & enabled[context]);
    }
}

uint8_t Uart::interrupt_identity() const {
    if (listening() && !input.empty()) return received_interrupt;
    return interrupt_enable & on_sent && sent ? sent_interrupt : no_interrupt;
}

uint8_t Uart::read(uint64_t offset) {
    if (divisor_selected() && offset < 2) return divisor[offset];
    switch (offset) {
    case RBR_THR: {
        if (input.empty()) return 0;
        const char byte = input.front();
        input.pop_front();
        return byte;
    }
    case IER: return interrupt_enable;
    case IIR_FCR: {
        const uint8_t identity = interrupt_identity();
        if (identity == sent_interrupt) sent = false;
        return identity | (fifos ? 0xc0 : 0);
    }
    case LCR: return line_control;
    case MCR: return modem_control;
    case LSR: return 0x60 | !input.empty();  // the transmitter is always empty
    case MSR: return 0xb0;                   // carrier, data set ready, clear to send
    case SCR: return scratch;
    default: return 0;
    }
}

void Uart::write(uint64_t offset, uint8_t value) {
    if (divisor_selected() && offset < 2) {
        divisor[offset] = value;
        return;
    }
    switch (offset) {
    case RBR_THR:
        output.push_back(value);
        sent = true;
        break;
    case IER:
        if (value & ~interrupt_enable & on_sent) sent = true;
        interrupt_enable = value & 15;
        break;
    case IIR_FCR: fifos = value & 1; break;
    case LCR: line_control = value; break;
    case MCR: modem_control = value & 31; break;
    case SCR: scratch = value; break;
    }
}

}  // namespace reference
