// Interrupts, entering a trap and returning from it (privileged specification, 3.1.6 to 3.1.9).
#include "privileged.h"

namespace reference {

using namespace status;

uint64_t Privileged::enabled_interrupts() const {
    if (masks_interrupts) return 0;
    const bool to_machine = mode < machine || mstatus & MIE;
    const bool to_supervisor = mode < supervisor || (mode == supervisor && mstatus & SIE);
    return mie & ((to_machine ? ~mideleg : 0) | (to_supervisor ? mideleg : 0));
}

std::optional<unsigned> Privileged::interrupt_to_take() const {
    if (!(mip() & mie)) return {};
    uint64_t ready = mip() & enabled_interrupts();
    if (ready & ~mideleg) ready &= ~mideleg;  // those for machine mode come first
    for (uint64_t bit : {irq::MEI, irq::MSI, irq::MTI, irq::SEI, irq::SSI, irq::STI})
        if (ready & bit) return __builtin_ctzll(bit);
    return {};
}

uint64_t Privileged::enter_trap(uint64_t pc, bool interrupt, unsigned cause, uint64_t tval) {
    const bool delegated = mode < machine && (interrupt ? mideleg : medeleg) >> cause & 1;
    TrapRegisters& registers = delegated ? s : m;
    registers.epc = pc;
    registers.cause = uint64_t{interrupt} << (config.xlen - 1) | cause;
    registers.tval = tval;
    if (delegated) {
        mstatus = (mstatus & ~(SIE | SPIE | SPP)) | (mstatus & SIE ? SPIE : 0) |
                  (mode == supervisor ? SPP : 0);
        mode = supervisor;
    } else {
        mstatus = (mstatus & ~(MIE | MPIE | MPP)) | (mstatus & MIE ? MPIE : 0) | mode << mpp_place;
        mode = machine;
    }
    const bool vectored = interrupt && registers.tvec & 1;
    return ((registers.tvec & ~uint64_t{3}) + (vectored ? 4 * cause : 0)) & config.xlen_mask();
}

uint64_t Privileged::return_from_machine() {
    mode = mstatus >> mpp_place & 3;
    mstatus = (mstatus & ~(MIE | MPP)) | (mstatus & MPIE ? MIE : 0) | MPIE | (has_user ? 0 : MPP);
    if (mode != machine) mstatus &= ~MPRV;
    return m.epc;
}

uint64_t Privileged::return_from_supervisor() {
    mode = mstatus & SPP ? supervisor : user;
    mstatus = (mstatus & ~(SIE | SPP | MPRV)) | (mstatus & SPIE ? SIE : 0) | SPIE;
    return s.epc;
}

bool Privileged::permits_supervisor(uint64_t trap_bit) const {
    return has_supervisor && (mode == machine || (mode == supervisor && !(mstatus & trap_bit)));
}

bool Privileged::permits_wfi() const {
    return mode == machine || !(mstatus & TW || (mode == user && has_supervisor));
}

bool Privileged::permits_cache_operation(uint64_t enable_bits) const {
    if (mode == machine) return true;
    return m.envcfg & enable_bits && (mode != user || !has_supervisor || s.envcfg & enable_bits);
}

}  // namespace reference
