// Streams one instruction through the bench in bench.py, with many operands.
#include <cstdint>

#include "Vbench.h"

// Gives the cycles that it took, or -1 if a result never came.
extern "C" __attribute__((visibility("default"))) int run(uint32_t word, int count,
                                                          const uint64_t (*operands)[4],
                                                          uint64_t (*outcomes)[2]) {
    VerilatedContext context;
    context.threads(1);
    Vbench top{&context};
    const auto tick = [&] {  // Flat Verilog takes a cycle at each edge.
        top.clk = !top.clk;
        top.eval();
    };
    top.eval();
    tick();
    top.instruction = word;
    int cycles = 0;
    for (int sent = 0, received = 0, waited = 0; received < count; ++cycles) {
        if (++waited > 1000) return -1;
        top.valid = sent < count;
        if (top.valid) {
            top.rs1 = operands[sent][0];
            top.frs1 = operands[sent][1];
            top.frs2 = operands[sent][2];
            top.frs3 = operands[sent][3];
            sent += top.ready;
        }
        tick();
        if (top.done) {
            outcomes[received][0] = top.result;
            outcomes[received++][1] = top.flags;
            waited = 0;
        }
    }
    return cycles;
}
