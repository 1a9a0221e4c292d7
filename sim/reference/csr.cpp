// Reading and writing CSRs (privileged specification, chapters 2 to 4).
#include "float_decode.h"
#include "privileged.h"

namespace reference {
namespace {

using namespace status;
constexpr uint64_t sstatus_bits = SIE | SPIE | SPP | FS | SUM | MXR | UXL;
constexpr unsigned upper_half = 0x80;  // mcycleh is mcycle + 0x80, and so on

bool is_counter(unsigned number, unsigned first) { return (number & ~(upper_half | 31)) == first; }
bool is_float(unsigned number) { return number >= csr::fflags && number <= csr::fcsr; }
bool is_pmp(unsigned number) { return number >= csr::pmpcfg0 && number < csr::pmpaddr0 + 64; }
bool is_event_selector(unsigned number) { return number - csr::mhpmevent3 < 29; }

void update(uint64_t& target, uint64_t value, uint64_t mask) {
    target = (target & ~mask) | (value & mask);
}

}  // namespace

Privileged::Privileged(const Config& config, const Progress& progress)
    : has_user(config.has_mode('u')),
      has_supervisor(config.has_mode('s')),
      has_compressed(config.has("c")),
      device_interrupts(irq::of_machine | (has_supervisor ? irq::SEI : 0)),
      float_bits(float_width(config)),
      some_dirty(uint64_t{1} << (config.xlen - 1)),
      pmp(config.pmp_entries, config.pmp_grain),
      triggers(config),
      config(config),
      progress(progress),
      has_counters(config.has("zicntr")),
      has_cache_operations(config.has("zicbom")),
      has_supervisor_timer(config.has("sstc")) {
    if (config.xlen == 64) mstatus |= uint64_t{has_user} << 33 | uint64_t{has_supervisor} << 35;
    for (unsigned number : config.custom_csrs) custom[number] = 0;
}

bool Privileged::permits(unsigned number, bool writing) const {
    if (mode < (number >> 8 & 3) || (writing && number >> 10 == 3)) return false;
    if (number == csr::satp) return permits_supervisor(TVM);
    if (number == csr::stimecmp || number == csr::stimecmph)
        return mode == machine || (m.envcfg & envcfg::STCE && m.counteren & 2);
    if (float_bits && is_float(number)) return float_is_on();
    if (!is_counter(number, csr::cycle) || mode == machine) return true;
    uint64_t enabled = m.counteren;
    if (mode == user && has_supervisor) enabled &= s.counteren;
    return enabled >> (number & 31) & 1;
}

uint64_t Privileged::unpredictable_bits(unsigned number) const {
    if (custom.count(number)) return config.read_custom_csr ? 0 : config.xlen_mask();
    if (number == csr::mip) return device_interrupts;
    if (number == csr::sip) return device_interrupts & mideleg;
    const bool counter = is_counter(number, csr::cycle) || is_counter(number, csr::mcycle);
    const unsigned index = number & 31;
    return counter && (index < 2 || is_event_counter(index)) ? config.xlen_mask() : 0;
}

uint64_t Privileged::misa() const {
    uint64_t value = uint64_t{config.xlen / 32} << (config.xlen - 2);
    const auto show = [&](char letter) { value |= uint64_t{1} << (letter - 'a'); };
    for (const std::string& name : config.extensions)
        if (name.size() == 1) show(name[0]);
    if (has_user) show('u');
    if (has_supervisor) show('s');
    if (!config.custom_instructions.empty()) show('x');
    return value;
}

std::optional<uint64_t> Privileged::read(unsigned number) const {
    const auto only_if = [](bool exists, uint64_t value) {
        return exists ? std::optional(value) : std::nullopt;
    };
    switch (number) {
    case csr::mstatus: return mstatus;
    case csr::mstatush: return only_if(config.xlen == 32, 0);
    case csr::misa: return misa();
    case csr::mie: return mie;
    case csr::mip: return mip();
    case csr::mtvec: return m.tvec;
    case csr::mscratch: return m.scratch;
    case csr::mepc: return m.epc;
    case csr::mcause: return m.cause;
    case csr::mtval: return m.tval;
    case csr::medeleg: return only_if(has_supervisor, medeleg);
    case csr::mideleg: return only_if(has_supervisor, mideleg);
    case csr::mcounteren: return only_if(has_user, m.counteren);
    case csr::menvcfg: return only_if(has_user, m.envcfg & config.xlen_mask());
    case csr::menvcfgh: return only_if(has_user && config.xlen == 32, m.envcfg >> 32);
    case csr::stimecmp: return only_if(has_supervisor_timer, stimecmp & config.xlen_mask());
    case csr::stimecmph: return only_if(has_supervisor_timer && config.xlen == 32, stimecmp >> 32);
    case csr::mcountinhibit: return only_if(has_counters, mcountinhibit);
    }
    if (const auto found = custom.find(number); found != custom.end()) {
        if (!config.read_custom_csr) return found->second;
        return config.read_custom_csr(number) & config.xlen_mask();
    }
    if (is_float(number))
        return only_if(float_bits, number == csr::fflags ? fflags
                                   : number == csr::frm  ? frm
                                                         : frm << 5 | fflags);
    if (Triggers::has_number(number)) return triggers.read(number);
    if (number >= csr::mvendorid && number <= csr::mconfigptr) return 0;
    if (is_event_selector(number)) return only_if(has_counters, event_selectors[number & 31]);
    if (is_counter(number, csr::mcycle) || is_counter(number, csr::cycle))
        return read_counter(number);
    return is_pmp(number) ? read_pmp(number) : read_supervisor(number);
}

std::optional<uint64_t> Privileged::read_supervisor(unsigned number) const {
    if (!has_supervisor) return {};
    switch (number) {
    case csr::sstatus: return mstatus & (sstatus_bits | some_dirty);
    case csr::sie: return mie & mideleg;
    case csr::sip: return mip() & mideleg;
    case csr::stvec: return s.tvec;
    case csr::scounteren: return s.counteren;
    case csr::senvcfg: return s.envcfg;
    case csr::sscratch: return s.scratch;
    case csr::sepc: return s.epc;
    case csr::scause: return s.cause;
    case csr::stval: return s.tval;
    case csr::satp: return satp;
    default: return {};
    }
}

std::optional<uint64_t> Privileged::read_counter(unsigned number) const {
    const unsigned index = number & 31;
    if (!has_counters || (number & upper_half && config.xlen == 64)) return {};
    if (index == 1 && is_counter(number, csr::mcycle)) return {};  // mtime is in the CLINT
    const uint64_t count = index == 0   ? mcycle.read(progress.cycles())
                           : index == 1 ? time()
                           : index == 2 ? minstret.read(progress.instructions())
                                        : event_counts[index];
    return number & upper_half ? count >> 32 : count & config.xlen_mask();
}

std::optional<uint64_t> Privileged::read_pmp(unsigned number) const {
    if (!config.pmp_entries) return {};
    if (number >= csr::pmpaddr0) return pmp.read_address(number - csr::pmpaddr0);
    if (number & 1 && config.xlen == 64) return {};
    uint64_t value = 0;
    for (unsigned byte = 0; byte < config.xlen / 8; byte++)
        value |= uint64_t{pmp.read_config((number - csr::pmpcfg0) * 4 + byte)} << 8 * byte;
    return value;
}

void Privileged::write(unsigned number, uint64_t value, unsigned retiring) {
    const uint64_t supervisor_interrupts = has_supervisor ? irq::of_supervisor : 0;
    switch (number) {
    case csr::mstatus: return write_status(value, ~uint64_t{0});
    case csr::sstatus: return write_status(value, sstatus_bits);
    case csr::mie: return update(mie, value, irq::of_machine | supervisor_interrupts);
    case csr::sie: return update(mie, value, mideleg);
    case csr::mip:
        return update(software_pending, value,
                      supervisor_interrupts & ~(device_interrupts & irq::STI));
    case csr::stimecmp: return update(stimecmp, value, config.xlen_mask());
    case csr::stimecmph: return update(stimecmp, value << 32, ~config.xlen_mask());
    case csr::sip: return update(software_pending, value, mideleg & irq::SSI);
    case csr::medeleg: return update(medeleg, value, 0xb3ff);
    case csr::mideleg: return update(mideleg, value, irq::of_supervisor);
    case csr::satp: {
        const uint64_t asid = ((uint64_t{1} << config.asid_bits) - 1) << 44;
        if (config.sv39 && (value >> 60 == 0 || value >> 60 == 8))
            satp = value & (uint64_t{8} << 60 | asid | 0xfffff);
        return;
    }
    case csr::mcountinhibit:
        mcountinhibit = value & (5 | ((uint64_t{1} << config.event_counters) - 1) << 3);
        mcycle.set_running(progress.cycles() + retiring, !(value & 1));
        minstret.set_running(progress.instructions() + retiring, !(value & 4));
        return;
    }
    if (custom.count(number)) {
        custom[number] = value;
        if (config.write_custom_csr) config.write_custom_csr(number, value);
    } else if (is_float(number)) {
        write_float_csr(number, value);
        if (retiring) make_float_dirty();  // not for a debugger
    } else if (Triggers::has_number(number)) {
        triggers.write(number, value, !retiring);
    } else if (is_event_selector(number)) {
        if (is_event_counter(number & 31)) event_selectors[number & 31] = value;
    } else if (is_counter(number, csr::mcycle)) {
        write_counter(number, value, retiring);
    } else if (is_pmp(number)) {
        write_pmp(number, value);
    } else {
        write_trap_register(number >> 8 == machine ? m : s, number, value);
    }
}

void Privileged::write_status(uint64_t value, uint64_t visible) {
    uint64_t writable = MIE | MPIE | MPP;
    if (has_user) writable |= MPRV | TW;
    if (has_supervisor) writable |= SIE | SPIE | SPP | SUM | MXR | TVM | TSR;
    if (float_bits) writable |= FS;
    update(mstatus, value, writable & visible);
    update(mstatus, (mstatus & FS) == FS ? some_dirty : 0, some_dirty);
    const unsigned mpp = mstatus >> mpp_place & 3;
    if (mpp != machine && !(mpp == supervisor && has_supervisor))
        update(mstatus, has_user ? 0 : MPP, MPP);
}

void Privileged::write_trap_register(TrapRegisters& registers, unsigned number, uint64_t value) {
    // A supervisor CSR has the number of its machine twin, but for the mode's bits.
    switch (number | machine << 8) {
    case csr::mtvec: registers.tvec = value & ~uint64_t{2}; break;
    case csr::mscratch: registers.scratch = value; break;
    case csr::mepc: registers.epc = value & ~uint64_t{has_compressed ? 1u : 3u}; break;
    case csr::mcause: registers.cause = value & (uint64_t{1} << (config.xlen - 1) | 31); break;
    case csr::mtval: registers.tval = value; break;
    case csr::mcounteren: registers.counteren = value & 0xffffffff; break;
    case csr::menvcfg:
    case csr::menvcfgh: write_envcfg(registers, number, value); break;
    }
}

void Privileged::write_envcfg(TrapRegisters& registers, unsigned number, uint64_t value) {
    uint64_t writable = envcfg::FIOM | (has_cache_operations ? envcfg::CBIE | envcfg::CBCFE : 0);
    if (has_supervisor_timer && number != csr::senvcfg) writable |= envcfg::STCE;
    const unsigned place = number == csr::menvcfgh ? 32 : 0;
    value <<= place;
    if ((value & envcfg::CBIE) == 2 << 4) value &= ~envcfg::CBIE;  // a reserved value
    update(registers.envcfg, value, writable & config.xlen_mask() << place);
    update(device_interrupts, m.envcfg & envcfg::STCE ? irq::STI : 0, irq::STI);
    software_pending &= ~(device_interrupts & irq::STI);
}

void Privileged::write_counter(unsigned number, uint64_t value, unsigned retiring) {
    const auto merged = [&](uint64_t count) {
        const unsigned place = number & upper_half ? 32 : 0;
        update(count, value << place, config.xlen_mask() << place);
        return count;
    };
    const auto write_to = [&](Counter& counter, uint64_t now) {
        counter.write(now + retiring, merged(counter.read(now)));
    };
    const unsigned index = number & 31;
    if (index == 0) write_to(mcycle, progress.cycles());
    if (index == 2) write_to(minstret, progress.instructions());
    if (is_event_counter(index)) event_counts[index] = merged(event_counts[index]);
}

void Privileged::write_float_csr(unsigned number, uint64_t value) {
    if (number != csr::frm) fflags = value & 31;
    if (number != csr::fflags) frm = (number == csr::fcsr ? value >> 5 : value) & 7;
}

void Privileged::write_pmp(unsigned number, uint64_t value) {
    if (number >= csr::pmpaddr0) return pmp.write_address(number - csr::pmpaddr0, value);
    for (unsigned byte = 0; byte < config.xlen / 8; byte++)
        pmp.write_config((number - csr::pmpcfg0) * 4 + byte, value >> 8 * byte);
}

}  // namespace reference
