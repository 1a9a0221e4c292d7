// The C functions that Python calls. coosca/simulate/native.py declares the same list.
#include <utility>

#include "../reference/hart.h"
#include "hardware.h"
#include "reference_machine.h"
#include "watchpoints.h"

using namespace harness;
using reference::Config;

// Default values make a structure unlike C's in Clang's eyes, but do not change its layout.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wreturn-type-c-linkage"
#endif

#define API extern "C" __attribute__((visibility("default")))

// Bytes for Python to copy. They last until this thread's next call.
struct Span {
    const void* data;
    size_t size;
};

namespace {

template <typename Items>
Span lend(Items items) {
    thread_local Items held;
    held = std::move(items);
    return {held.data(), held.size() * sizeof held[0]};
}

Hardware& hardware(Machine* machine) { return *static_cast<Hardware*>(machine); }
ReferenceMachine& alone(Machine* machine) { return *static_cast<ReferenceMachine*>(machine); }

}  // namespace

// Describing the design.

API Config* coosca_new_config(unsigned xlen, const char* modes, bool sv39, unsigned asid_bits,
                              bool updates_accessed_dirty, unsigned pmp_entries, unsigned event_counters,
                              uint64_t reset_address, unsigned cycles_per_tick) {
    auto config = new Config;
    config->xlen = xlen;
    config->modes = modes;
    config->sv39 = sv39;
    config->asid_bits = asid_bits;
    config->updates_accessed_dirty = updates_accessed_dirty;
    config->pmp_entries = pmp_entries;
    config->event_counters = event_counters;
    config->reset_address = reset_address;
    config->cycles_per_tick = cycles_per_tick;
    return config;
}
API void coosca_describe_memory(Config* config, unsigned pmp_grain, bool coherent_fetch) {
    config->pmp_grain = pmp_grain;
    config->coherent_fetch = coherent_fetch;
}
API void coosca_delete_config(Config* config) { delete config; }
API void coosca_add_extension(Config* config, const char* name) { config->extensions.push_back(name); }
API void coosca_add_triggers(Config* config, unsigned count, bool has_debug_mode) {
    config->triggers = count;
    config->has_debug_mode = has_debug_mode;
}
API void coosca_add_csr(Config* config, unsigned number) { config->custom_csrs.push_back(number); }
API void coosca_add_lone_instruction(Config* config, uint32_t word) {
    config->lone_instructions.push_back(word);
}
API void coosca_add_instruction(Config* config, uint32_t mask, uint32_t match, bool rs1, bool rs2,
                                bool rs3, bool rd, bool writes_rs1, unsigned frs, bool frd,
                                bool writes_frs1) {
    config->custom_instructions.push_back(
        {mask, match, rs1, rs2, rs3, rd, writes_rs1, frs, frd, writes_frs1});
}
API bool coosca_access_for_model(reference::Hart* hart, uint64_t address, unsigned size, bool write,
                                 uint64_t* value) {
    return hart->access_for_model(address, size, write, *value);
}
API void coosca_add_region(Config* config, const char* name, uint64_t base, uint64_t size, bool memory,
                           bool executable, bool writable, unsigned interrupt_source) {
    config->regions.push_back({name, base, size, memory, executable, writable, interrupt_source});
}
API void coosca_set_instruction_model(Config* config,
                                      void (*run)(unsigned, uint32_t, reference::CustomCall*)) {
    config->run_custom = run;
}
API void coosca_set_csr_model(Config* config, uint64_t (*read)(unsigned),
                              void (*write)(unsigned, uint64_t)) {
    config->read_custom_csr = read;
    config->write_custom_csr = write;
}
API void coosca_set_device_model(Config* config, uint64_t (*read)(unsigned, uint64_t, unsigned),
                                 void (*write)(unsigned, uint64_t, unsigned, uint64_t)) {
    config->read_device = read;
    config->write_device = write;
}

// Null means that there is no room for the RAM.

API Machine* coosca_new_hardware(Config* config, Model* model, unsigned events, bool check) try {
    return new Hardware(model, *config, events, check);
} catch (const std::bad_alloc&) {
    return nullptr;
}
API Machine* coosca_new_reference(Config* config) try {
    return new ReferenceMachine(*config);
} catch (const std::bad_alloc&) {
    return nullptr;
}
API void coosca_delete_machine(Machine* machine) { delete machine; }

// Either simulator.

API bool coosca_load(Machine* machine, uint64_t address, const void* bytes, size_t count) {
    return machine->load(address, bytes, count);
}
API Stop coosca_run(Machine* machine, uint64_t work, uint64_t deadline) {
    return machine->run(work, deadline);
}
API Stop coosca_step(Machine* machine) { return machine->step(); }
API Stop coosca_run_watched(Machine* machine, const Watchpoint* points, int count, uint64_t work,
                            uint64_t deadline, int* hit) {
    return run_watched(*machine, points, count, work, deadline, *hit);
}
API Status coosca_status(Machine* machine) { return machine->status(); }
API void coosca_send_input(Machine* machine, const char* bytes, size_t count) {
    machine->send_input({bytes, count});
}
API Span coosca_take_output(Machine* machine) { return lend(machine->take_output()); }
API void coosca_watch_tohost(Machine* machine, uint64_t address) { machine->watch_tohost(address); }
API uint64_t coosca_take_tohost(Machine* machine) { return machine->take_tohost(); }
API void coosca_catch_ebreak(Machine* machine, bool on) { machine->catch_ebreak(on); }
API void coosca_fence_code(Machine* machine) { machine->fence_code(); }
API bool coosca_read_register(Machine* machine, unsigned number, uint64_t* value) {
    auto found = machine->read_register(number);
    *value = found.value_or(0);
    return found.has_value();
}
API bool coosca_write_register(Machine* machine, unsigned number, uint64_t value) {
    return machine->write_register(number, value);
}
API bool coosca_read_memory(Machine* machine, uint64_t address, uint8_t* bytes, size_t count,
                            bool physical) {
    return machine->read_memory(address, bytes, count, physical);
}
API bool coosca_write_memory(Machine* machine, uint64_t address, const uint8_t* bytes, size_t count,
                             bool physical) {
    return machine->write_memory(address, bytes, count, physical);
}

API reference::TrapLog coosca_trap_log(Machine* machine) { return machine->trap_log(); }
API bool coosca_may_be_interrupted(Machine* machine) { return machine->may_be_interrupted(); }
API uint64_t coosca_first_rewritten_code(Machine* machine) { return machine->first_rewritten_code(); }
API Span coosca_history(Machine* machine) { return lend(machine->recorder.history()); }
API Span coosca_retired_registers(Machine* machine) { return lend(machine->recorder.registers); }
API void coosca_keep_retirements(Machine* machine, bool on) { machine->recorder.keeping = on; }
API Span coosca_take_retirements(Machine* machine) {
    return lend(std::exchange(machine->recorder.kept, {}));
}
API void coosca_count_costs(Machine* machine) { machine->recorder.profiling = true; }
API Span coosca_costs(Machine* machine) { return lend(machine->recorder.costs()); }
API void coosca_name_csr(Machine* machine, unsigned number, const char* name) {
    machine->recorder.csr_names[number] = name;
}
API bool coosca_open_trace(Machine* machine, const char* path, unsigned xlen) {
    return machine->recorder.open_trace(path, xlen);
}
API bool coosca_close_trace(Machine* machine) { return machine->recorder.close_trace(); }

// The reference alone.

API void coosca_set_interrupt(Machine* machine, unsigned source, bool level) {
    alone(machine).reference.set_interrupt_source(source, level);
}

// From the reference to the hardware.

API void coosca_set_goal(Machine* machine, uint64_t instructions, const uint64_t* pc,
                         const char* text, size_t length) {
    alone(machine).reference.set_goal(
        {instructions, pc ? std::optional(*pc) : std::nullopt, {text, length}});
}
API reference::HiddenState coosca_stop_running_alone(Machine* machine, bool csrs_are_modelled) {
    return alone(machine).reference.stop_running_alone(csrs_are_modelled);
}
API Span coosca_device_setup(Machine* machine) { return lend(alone(machine).reference.device_setup()); }
API void coosca_copy_ram(Machine* machine, Machine* from, uint64_t address, uint64_t count) {
    hardware(machine).copy_ram(alone(from), address, count);
}
API bool coosca_execute(Machine* machine, uint32_t instruction) {
    return hardware(machine).execute(instruction).has_value();
}
API bool coosca_reserve(Machine* machine, uint64_t address) { return hardware(machine).reserve(address); }
API bool coosca_wait_for_devices(Machine* machine, uint64_t most_cycles) {
    return hardware(machine).wait_for_devices(most_cycles);
}
API void coosca_take_over(Machine* machine, Machine* from, bool check) {
    hardware(machine).take_over(alone(from), check);
}

// The hardware alone.

API bool coosca_open_wave(Machine* machine, const char* path, uint64_t begin, uint64_t end) {
    return hardware(machine).open_wave(path, begin, end);
}
API void coosca_close_wave(Machine* machine) { hardware(machine).close_wave(); }
API int coosca_wave_error(Machine* machine) { return hardware(machine).wave_error(); }
API void coosca_delay_bus(Machine* machine, uint64_t seed) { hardware(machine).delay_bus(seed); }
API Span coosca_event_counts(Machine* machine) { return lend(hardware(machine).event_counts.totals()); }
API Snapshot coosca_snapshot(Machine* machine) { return hardware(machine).snapshot(); }
API void coosca_keep_snapshots(Machine* machine, bool on) {
    hardware(machine).keeping_snapshots = on;
}
API Span coosca_take_snapshots(Machine* machine) {
    return lend(std::exchange(hardware(machine).snapshots, {}));
}
API Retirement coosca_actual(Machine* machine) { return hardware(machine).actual; }
API bool coosca_ran_rewritten_code(Machine* machine) {
    return hardware(machine).lock_step->reference.ran_rewritten_code();
}
API Retirement coosca_expected(Machine* machine) {
    return hardware(machine).expected();
}
API Span coosca_differences(Machine* machine) {
    return lend(hardware(machine).differences());
}
API void coosca_start_blame(Machine* machine, unsigned stages) { hardware(machine).blame.emplace(stages); }
API void coosca_blame_stall(Machine* machine, unsigned event, unsigned stage) {
    hardware(machine).blame->add_stall(event, stage);
}
API void coosca_blame_redirect(Machine* machine, unsigned event) {
    hardware(machine).blame->add_redirect(event);
}
API Span coosca_blamed_cycles(Machine* machine) { return lend(hardware(machine).blame->cycles); }

// Tuning the hardware's model.

API void coosca_start_sampling(Machine* machine) { hardware(machine).start_sampling(); }
API Span coosca_sample_layout(Machine* machine) { return lend(hardware(machine).sampler->layout()); }
API Span coosca_samples(Machine* machine) { return lend(hardware(machine).sampler->samples()); }
API double coosca_take_share_of_misses(Machine* machine) {
    return hardware(machine).sampler->take_share_of_misses();
}
API void coosca_change_model(Machine* machine, Model* model) { hardware(machine).change_model(model); }
