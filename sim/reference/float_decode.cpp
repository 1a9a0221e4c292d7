// The opcode tables of the F and D chapters of the unprivileged specification.
#include "float_decode.h"

namespace reference {
namespace {

using namespace uses;
constexpr uint8_t rd = 64, rs1 = 128;  // the integer registers
constexpr int any = -1;

struct Row {
    FloatOp op;
    uint8_t uses;
    uint32_t mask, match;
    bool needs_d, needs_rv64;

    bool matches(uint32_t word) const { return (word & mask) == match; }
};

// Each row is written once, and stands for the single and the double form.
void add_rows(std::vector<Row>& rows, bool is_double) {
    const auto add = [&](FloatOp op, unsigned uses, uint32_t mask, uint32_t match) {
        rows.push_back({op, uint8_t(uses | (is_double ? doubles : 0)), mask, match, is_double, false});
    };
    const auto access = [&](FloatOp op, unsigned uses, uint32_t opcode) {
        add(op, uses | rs1, 0x707f, (2 + is_double) << 12 | opcode);
    };
    const auto fused = [&](FloatOp op, uint32_t opcode) {
        add(op, frd | frs1 | frs2 | frs3 | rm, 0x0600007f, is_double << 25 | opcode);
    };
    const auto other = [&](FloatOp op, unsigned uses, uint32_t funct5, int rs2, int funct3) {
        uint32_t mask = 0xfe00007f, match = funct5 << 27 | is_double << 25 | 0x53;
        if (rs2 != any) mask |= 31 << 20, match |= rs2 << 20;
        if (funct3 != any) mask |= 7 << 12, match |= funct3 << 12;
        add(op, uses | (rs2 == any ? frs2 : 0) | (funct3 == any ? rm : 0), mask, match);
    };

    access(FloatOp::load, frd, 0x07);
    access(FloatOp::store, frs2, 0x27);
    fused(FloatOp::madd, 0x43);
    fused(FloatOp::msub, 0x47);
    fused(FloatOp::nmsub, 0x4b);
    fused(FloatOp::nmadd, 0x4f);
    other(FloatOp::add, frd | frs1, 0x00, any, any);
    other(FloatOp::sub, frd | frs1, 0x01, any, any);
    other(FloatOp::mul, frd | frs1, 0x02, any, any);
    other(FloatOp::div, frd | frs1, 0x03, any, any);
    other(FloatOp::sqrt, frd | frs1, 0x0b, 0, any);
    other(FloatOp::sgnj, frd | frs1, 0x04, any, 0);
    other(FloatOp::sgnjn, frd | frs1, 0x04, any, 1);
    other(FloatOp::sgnjx, frd | frs1, 0x04, any, 2);
    other(FloatOp::min, frd | frs1, 0x05, any, 0);
    other(FloatOp::max, frd | frs1, 0x05, any, 1);
    other(FloatOp::le, rd | frs1, 0x14, any, 0);
    other(FloatOp::lt, rd | frs1, 0x14, any, 1);
    other(FloatOp::eq, rd | frs1, 0x14, any, 2);
    other(FloatOp::classify, rd | frs1, 0x1c, 0, 1);
    other(FloatOp::convert, frd | frs1, 0x08, !is_double, any);
    rows.back().needs_d = true;
    for (int integer : {0, 1, 2, 3}) {  // W, WU, L and LU
        other(FloatOp::to_integer, rd | frs1, 0x18, integer, any);
        rows.back().needs_rv64 = integer >= 2;
        other(FloatOp::from_integer, frd | rs1, 0x1a, integer, any);
        rows.back().needs_rv64 = integer >= 2;
    }
    other(FloatOp::move_to_integer, rd | frs1, 0x1c, 0, 0);
    rows.back().needs_rv64 = is_double;
    other(FloatOp::move_from_integer, frd | rs1, 0x1e, 0, 0);
    rows.back().needs_rv64 = is_double;
}

const std::vector<Row>& all_rows() {
    static const std::vector<Row> rows = [] {
        std::vector<Row> both;
        for (bool is_double : {false, true}) add_rows(both, is_double);
        return both;
    }();
    return rows;
}

bool is_present(const Row& row, const Config& config) {
    if (row.needs_rv64 && config.xlen != 64) return false;
    const auto& lone = config.lone_instructions;
    return config.has(row.needs_d ? "d" : "f") ||
           std::any_of(lone.begin(), lone.end(), [&](uint32_t word) { return row.matches(word); });
}

}  // namespace

bool decode_float(uint32_t word, const Config& config, Decoded& decoded) {
    for (const Row& row : all_rows()) {
        if (!row.matches(word) || !is_present(row, config)) continue;
        decoded.op = Op::floating;
        decoded.imm = word;
        decoded.float_op = static_cast<uint8_t>(row.op);
        decoded.float_uses = row.uses;
        decoded.rd = row.uses & rd ? field(word, 11, 7) : 0;
        decoded.reads_rs1 = row.uses & rs1;
        decoded.rs1 = decoded.reads_rs1 ? field(word, 19, 15) : 0;
        return true;
    }
    return false;
}

unsigned float_width(const Config& config) {
    unsigned width = 0;
    for (const Row& row : all_rows())
        if (is_present(row, config)) width = std::max(width, row.needs_d ? 64u : 32u);
    return width;
}

}  // namespace reference
