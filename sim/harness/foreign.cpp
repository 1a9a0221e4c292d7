#include "foreign.h"

#include <algorithm>

#include "../reference/decode.h"
#include "../reference/names.h"

namespace harness {
namespace {

using namespace reference;

// How long a core may take to act on an interrupt's wire, or to report a load that it has made.
constexpr uint64_t PIPELINE_CYCLES = 64, LOAD_CYCLES = 4096;
constexpr unsigned BY_PRIORITY[] = {11, 3, 7};
constexpr unsigned LOAD = 0x03, STORE = 0x23, SC = 0x1800002f, SC_MASK = 0xf800007f;
constexpr unsigned ECALL = 0x00000073, EBREAK = 0x00100073;

}  // namespace

ForeignHardware::ForeignHardware(Model* model, const Config& config, bool check, unsigned interrupts)
    : Hardware(model, config, 0, check),
      has_traps(config.has("zicsr")),
      regions(config.regions),
      stores(config.regions),
      csrs(interrupts) {}

void ForeignHardware::fix_bits(unsigned csr, uint64_t mask, uint64_t value) {
    if (lock_step) csrs.fix_bits(lock_step->reference, csr, mask, value);
}

void ForeignHardware::start_register_as(unsigned number, uint64_t value) {
    recorder.registers[number] = value;
    if (lock_step) lock_step->reference.write_register(number, value);
}

bool ForeignHardware::run_unseen(uint64_t pc) {
    if (lock_step) lock_step->reference.keep_reservation_over_traps();  // as coosca_new_foreign has it
    reset();
    const Status before = counts;
    bool arrived = false;
    unseen = true;
    for (uint64_t waited = 0; !arrived && waited < STUCK_CYCLES && !finished(); waited++) {
        tick();
        arrived = pins.retire_valid && actual.pc == pc;
    }
    unseen = false;
    counts = before;
    for (uint64_t& cycle : raised_until) cycle = cycle != 0;  // The cycles count from 0 again.
    return arrived;
}

// Only the cycles of the core's own clock count.
void ForeignHardware::count_cycle() {
    watch = model->read_watch();
    for (unsigned cause : BY_PRIORITY)
        if (watch.interrupts >> cause & 1) raised_until[cause] = counts.cycles + 1;
    if (watch.running) Hardware::count_cycle();
    if (!watch.mask || !lock_step) return;
    if (blames_store(stores.core_wrote(watch))) stop = Stop::mismatch;
}

void ForeignHardware::retire() {
    if (stop == Stop::mismatch) return;
    model->read_retirement(actual);
    if (unseen) return;
    fill_in_access();
    counts.pc = actual.pc;
    if (!lock_step) return count(actual);
    if (actual.pc != lock_step->reference.pc()) follow_into_interrupt();
    if (check()) count(wanted);
    else stop = Stop::mismatch;
    last_retired = counts.cycles;
}

// What a load or a store does follows from its word and from the registers.
void ForeignHardware::fill_in_access() {
    const uint32_t bits = actual.instruction, word = (bits & 3) == 3 ? bits : expand(bits, xlen);
    actual.load = (word & 0x7f) == LOAD;
    actual.store = (word & 0x7f) == STORE;
    const uint32_t low = actual.store ? field(word, 11, 7) : field(word, 24, 20);
    const uint64_t offset = sign_extend(field(word, 31, 25) << 5 | low, 12);
    actual.address = recorder.registers[field(word, 19, 15)] + offset;
    actual.virtual_address = actual.address;
    actual.size = field(word, 13, 12);
    actual.load_value = actual.rd_value;
    actual.store_value = recorder.registers[field(word, 24, 20)];
    actual.mode = lock_step ? lock_step->reference.mode() : unsigned{machine};
    // RVFI does not say whether these two count as traps. The next pc shows that they were taken.
    if (has_traps && (word == ECALL || word == EBREAK)) actual.trap = true;
    if (actual.trap) actual.cause = actual.store ? cause::store_access : cause::load_access;
}

// RVFI has no report for an interrupt: the next instruction is just the handler's first.
void ForeignHardware::follow_into_interrupt() {
    Reference& reference = lock_step->reference;
    const auto csr_value = [&](unsigned number) { return reference.read_csr(number).value_or(0); };
    if (reference.mode() == machine && !(csr_value(csr::mstatus) & status::MIE)) return;
    const uint64_t vector = csr_value(csr::mtvec), enabled = csr_value(csr::mie);

    Retirement taken;
    uint64_t possible = 0;
    for (unsigned cause : BY_PRIORITY) {
        const uint64_t handler = (vector & ~uint64_t{3}) + (vector & 1) * 4 * cause;
        const bool raised = raised_until[cause] && raised_until[cause] + PIPELINE_CYCLES > last_retired;
        if (!raised || !(enabled >> cause & 1) || actual.pc != handler) continue;
        if (!possible) taken.cause = cause;
        possible |= 1u << cause;
    }
    if (!possible) return;
    taken.trap = taken.interrupt = true;
    lock_step->check(taken, counts.cycles);
    csrs.trap_was_taken(possible);
    count(reference.expected());
}

// The reference's own verdict would count the members that this core does not report.
bool ForeignHardware::check() {
    Reference& reference = lock_step->reference;
    const bool uses_csr = OpenCsrs::is_access(actual.instruction);
    if (uses_csr) {
        reference.lend_counters(!actual.trap);
        csrs.before(reference, actual);
    }
    if ((actual.instruction & SC_MASK) == SC && actual.rd && actual.rd_value && !actual.trap) {
        reference.end_reservation();  // An SC may fail for any reason.
    }
    lock_step->check(actual, counts.cycles);
    wanted = reference.expected();
    if (uses_csr) csrs.after(reference, wanted);

    compare();
    if (!wrong.empty()) {
        if (wanted.load && actual.pc == wanted.pc) blames_store(stores.behind(wanted));
        return false;
    }
    if (wanted.trap) csrs.trap_was_taken(0);
    if (wanted.trap && wanted.cause == cause::store_access) stores.store_was_refused(wanted);
    return !blames_store(stores.retired(wanted));
}

// Causes come before their effects, and what follows from a wrong pc or trap is left out.
void ForeignHardware::compare() {
    const auto same = [&](const char* what, uint64_t ours, uint64_t theirs) {
        if (ours != theirs) wrong.push_back({what, ours, theirs});
        return ours == theirs;
    };
    if (!same("pc", wanted.pc, actual.pc)) return;
    const bool fetched = !wanted.trap || wanted.cause != cause::fetch_access;
    if (fetched && !same("instruction", wanted.instruction, actual.instruction)) return;
    if (!same("trap", wanted.trap, actual.trap && (has_traps || !wanted.trap))) return;
    if (wanted.trap) return;
    if (wanted.reads_rs1 && watch.operands & 1) same("rs1_value", wanted.rs1_value, actual.rs1_value);
    if (wanted.reads_rs2 && watch.operands & 2) same("rs2_value", wanted.rs2_value, actual.rs2_value);
    if (!same("rd", wanted.rd, actual.rd) || !wanted.rd) return;
    if (wanted.rd_value != actual.rd_value && may_differ()) {
        wanted.rd_value = actual.rd_value;
        lock_step->reference.write_register(wanted.rd, actual.rd_value);
    }
    same("rd_value", wanted.rd_value, actual.rd_value);
}

bool ForeignHardware::may_differ() const {
    if (OpenCsrs::is_access(wanted.instruction))
        return csrs.allows(wanted.instruction >> 20, wanted.rd_value, actual.rd_value);
    // The core runs on while the host writes, so a load on its way may have the older value.
    return wanted.load && std::any_of(host_writes.begin(), host_writes.end(), [&](const auto& write) {
        return write.cycle >= last_retired - std::min(last_retired, PIPELINE_CYCLES) &&
               wanted.address - write.address < write.count;
    });
}

bool ForeignHardware::blames_store(std::optional<StoreCheck::Fault> fault) {
    if (!fault) return false;
    actual = wanted = fault->store;
    wrong = fault->differences;
    return true;
}

void ForeignHardware::count(const Retirement& done) {
    recorder.note(done, counts.cycles);
    if (done.trap) {
        counts.traps++;
        if (lock_step) traps.note(done, counts.cycles - 1, counts.instructions);
        return;
    }
    counts.instructions++;
    counts.stalled_cycles = 0;
    actual = done;
    has_enabled_interrupts |= has_traps;  // Without the reference, nothing tells that it has not.
    if (done.csr_changed) note_csr();
    if (done.store) note_store();
}

std::optional<uint64_t> ForeignHardware::read_register(unsigned number) {
    if (number < PC) return recorder.registers[number];
    if (number == PC) return counts.pc;
    return lock_step ? lock_step->reference.read_csr(number - FIRST_CSR) : std::nullopt;
}

bool ForeignHardware::read_memory(uint64_t address, uint8_t* bytes, size_t count, bool) {
    if (has_write_back_cache)
        return lock_step && lock_step->reference.read_physical(address, bytes, count);
    const auto holds_all = [&](const Region& each) {
        return each.memory && each.holds(address) && count <= each.base + each.size - address;
    };
    if (std::none_of(regions.begin(), regions.end(), holds_all)) return false;
    for (size_t done = 0; done < count; done++) bytes[done] = ram.read(address + done) & 0xff;
    return true;
}

bool ForeignHardware::write_memory(uint64_t address, const uint8_t* bytes, size_t count, bool) {
    if (has_write_back_cache) return false;
    while (!host_writes.empty() && host_writes.front().cycle + LOAD_CYCLES < counts.cycles)
        host_writes.pop_front();
    host_writes.push_back({address, count, counts.cycles});
    return load(address, bytes, count);
}

}  // namespace harness

#define API extern "C" __attribute__((visibility("default")))
using harness::ForeignHardware;

API harness::Machine* coosca_new_foreign(reference::Config* config, harness::Model* model, bool check,
                                         bool write_back_cache, unsigned interrupts) try {
    config->traps_end_reservation = false;  // The core says when an SC fails.
    auto machine = new ForeignHardware(model, *config, check, interrupts);
    machine->has_write_back_cache = write_back_cache;
    return machine;
} catch (const std::bad_alloc&) {
    return nullptr;
}
API void coosca_allow_misaligned(reference::Config* config) { config->allows_misaligned = true; }
API void coosca_fix_bits(harness::Machine* machine, unsigned csr, uint64_t mask, uint64_t value) {
    static_cast<ForeignHardware*>(machine)->fix_bits(csr, mask, value);
}
API bool coosca_run_unseen(harness::Machine* machine, uint64_t pc) {
    return static_cast<ForeignHardware*>(machine)->run_unseen(pc);
}
API void coosca_start_register_as(harness::Machine* machine, unsigned number, uint64_t value) {
    static_cast<ForeignHardware*>(machine)->start_register_as(number, value);
}
