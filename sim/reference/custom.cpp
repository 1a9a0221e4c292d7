// Users' instructions. Their models are elsewhere, and come back here to reach memory.
#include "hart.h"

namespace reference {

// Returns the value for rd.
uint64_t Hart::run_custom(const Decoded& instruction) {
    const CustomInstruction& custom = config.custom_instructions[instruction.imm];
    record.reads_rs3 = custom.reads_rs3;
    record.rs3 = custom.reads_rs3 ? field(instruction.bits, 31, 27) : 0;
    record.rs3_value = x[record.rs3];

    CustomCall call{this, {record.rs1_value, record.rs2_value, record.rs3_value}};
    const bool uses_floats = custom.reads_frs || custom.writes_frd;
    if (uses_floats && !privileged.float_is_on()) {
        raise(cause::illegal_instruction, instruction.bits);
        return 0;
    }
    read_floats(instruction.bits, custom.reads_frs, call.float_operands);
    config.run_custom(instruction.imm, instruction.bits, &call);
    if (record.trap) return 0;
    if (custom.writes_rs1 && instruction.rs1) {
        record.rd2 = instruction.rs1;
        record.rd2_value = x[instruction.rs1] = call.new_rs1;
    }
    if (custom.writes_frs1) write_float(field(instruction.bits, 19, 15), call.new_frs1);
    if (custom.writes_frd) write_float(field(instruction.bits, 11, 7), call.float_result);
    return call.result;
}

bool Hart::access_for_model(uint64_t address, unsigned size, bool write, uint64_t& value) {
    address &= config.xlen_mask();
    const unsigned kind = write ? Triggers::STORE : Triggers::LOAD;
    if (privileged.triggers.match(kind, privileged.mode, address, size))
        raise(cause::breakpoint, address);
    else if (write) store(address, size, value);
    else value = load(address, size);
    return !record.trap;
}

}  // namespace reference
