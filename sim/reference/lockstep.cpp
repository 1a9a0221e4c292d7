#include "lockstep.h"

namespace reference {
namespace {

// Causes come before their effects, and what follows from a wrong pc or trap is left out.
void compare(const Retirement& expected, const Retirement& actual, std::vector<Difference>& found) {
    const auto same = [&](const char* what, uint64_t ours, uint64_t theirs) {
        if (ours != theirs) found.push_back({what, ours, theirs});
        return ours == theirs;
    };
#define SAME(member) same(#member, expected.member, actual.member)
    if (!SAME(pc) || !SAME(mode) || !SAME(trap)) return;
    if (expected.trap) {
        if (!SAME(interrupt) || !SAME(cause)) return;
        SAME(tval);
    } else {
        if (!SAME(instruction)) return;
        if (expected.reads_rs1) SAME(rs1_value);
        if (expected.reads_rs2) SAME(rs2_value);
        if (expected.reads_rs3) SAME(rs3_value);
        if (expected.reads_frs & 1) SAME(frs1_value);
        if (expected.reads_frs & 2) SAME(frs2_value);
        if (expected.reads_frs & 4) SAME(frs3_value);
        const bool same_load = SAME(load), same_store = SAME(store);
        if (same_load && same_store && (expected.load || expected.store)) {
            SAME(address);
            SAME(size);
            const uint64_t stored = ~uint64_t{0} >> (64 - (8 << expected.size));
            if (expected.store)
                same("store_value", expected.store_value, actual.store_value & stored);
        }
        if (SAME(rd) && expected.rd) SAME(rd_value);
        if (SAME(rd2) && expected.rd2) SAME(rd2_value);
        if (SAME(writes_frd) && expected.writes_frd && SAME(frd)) SAME(frd_value);
        SAME(fflags);
    }
    if (SAME(csr_changed) && expected.csr_changed && SAME(csr)) SAME(csr_value);
#undef SAME
}

}  // namespace

void check_step(Hart& hart, const Retirement& actual, std::vector<Difference>& differences) {
    differences.clear();
    Privileged& privileged = hart.privileged;
    // The core says when a device interrupts. Those that software makes pending are known here, and
    // must be taken at once (privileged, 3.1.9).
    const uint64_t taken = actual.trap && actual.interrupt ? uint64_t{1} << actual.cause : 0;
    const uint64_t enabled = taken ? privileged.enabled_interrupts() : 0;
    privileged.lines = taken & privileged.device_interrupts;

    // The core may have seen a change to a page table before its SFENCE.VMA.
    if (actual.trap && actual.cause == cause::fetch_page) hart.mmu.flush();
    hart.mmu.remembers_leaves = true;
    hart.core = &actual;
    if (!(privileged.mip() && hart.take_interrupt())) hart.run_until(0);
    hart.core = nullptr;
    privileged.lines = 0;

    if (taken & ~enabled) differences.push_back({"enabled_interrupts", enabled, actual.cause});
    else compare(hart.record, actual, differences);
}

}  // namespace reference
