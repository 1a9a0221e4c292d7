// Your ALU. See handout.md.
module alu (
    input      [ 4:0] operation,
    input      [63:0] rs1,
    input      [63:0] rs2,
    input      [63:0] immediate,
    input      [63:0] pc,
    output reg [63:0] result
);
  localparam LUI = 0, AUIPC = 1;
  localparam ADDI = 2, SLTI = 3, SLTIU = 4, XORI = 5, ORI = 6, ANDI = 7;
  localparam ADD = 8, SUB = 9, SLT = 10, SLTU = 11, XOR = 12, OR = 13, AND = 14;
  localparam ADDIW = 15, ADDW = 16, SUBW = 17;

  always @(*) begin
    case (operation)
      ADD: result = rs1 + rs2;
      // TODO: the other seventeen instructions.
      default: result = 0;
    endcase
  end
endmodule
