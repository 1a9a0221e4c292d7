// Your divider. See handout.md.
module divider (
    input         clk,
    input         start,
    input  [63:0] dividend,
    input  [63:0] divisor,
    output [63:0] quotient,
    output [63:0] remainder,
    output        done
);
  // TODO: load the dividend on `start`, and find a bit of the quotient in each later cycle.
  assign quotient  = 0;
  assign remainder = 0;
  assign done      = 1;
endmodule
