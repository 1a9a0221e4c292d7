// Your multiplier. See handout.md.
module multiplier (
    input         clk,
    input         start,
    input  [63:0] rs1,
    input  [63:0] rs2,
    input         rs1_negative,
    input         rs2_negative,
    input         wants_low_half,
    input         is_mulw,
    output [63:0] result,
    output        done
);
  // TODO: load the operands on `start`, and add a partial product in each later cycle.
  assign result = 0;
  assign done   = ~start;
endmodule
