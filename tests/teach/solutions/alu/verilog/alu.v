module alu (
    input      [ 4:0] operation,
    input      [63:0] rs1, rs2, immediate, pc,
    output reg [63:0] result
);
  localparam LUI = 0, AUIPC = 1;
  localparam ADDI = 2, SLTI = 3, SLTIU = 4, XORI = 5, ORI = 6, ANDI = 7;
  localparam ADD = 8, SUB = 9, SLT = 10, SLTU = 11, XOR = 12, OR = 13, AND = 14;
  localparam ADDIW = 15, ADDW = 16, SUBW = 17;

  wire [63:0] left = operation == AUIPC ? pc : rs1;
  wire [63:0] right = operation >= ADD && operation != ADDIW ? rs2 : immediate;
  wire [63:0] total = operation == SUB || operation == SUBW ? left - right : left + right;

  always @(*) begin
    case (operation)
      ADDW, ADDIW, SUBW: result = {{32{total[31]}}, total[31:0]};
      AND, ANDI: result = left & right;
      OR, ORI: result = left | right;
      XOR, XORI: result = left ^ right;
      SLT, SLTI: result = $signed(left) < $signed(right);
      SLTU, SLTIU: result = left < right;
      LUI: result = right;
      default: result = total;
    endcase
  end
endmodule
