// The combinational parts that all the cores share.

module decoder (
    input      [31:0] insn,
    output            is_lui, is_auipc, is_jal, is_jalr, is_branch, is_load, is_store,
    output            is_op_imm, is_op,
    output reg [31:0] imm
);
  wire [6:0] opcode = insn[6:0];
  assign is_lui = opcode == 7'h37, is_auipc = opcode == 7'h17, is_jal = opcode == 7'h6f;
  assign is_jalr = opcode == 7'h67, is_branch = opcode == 7'h63, is_load = opcode == 7'h03;
  assign is_store = opcode == 7'h23, is_op_imm = opcode == 7'h13, is_op = opcode == 7'h33;

  always @* begin
    if (is_lui || is_auipc) imm = {insn[31:12], 12'b0};
    else if (is_jal) imm = {{12{insn[31]}}, insn[19:12], insn[20], insn[30:21], 1'b0};
    else if (is_branch) imm = {{20{insn[31]}}, insn[7], insn[30:25], insn[11:8], 1'b0};
    else if (is_store) imm = {{21{insn[31]}}, insn[30:25], insn[11:7]};
    else imm = {{21{insn[31]}}, insn[30:20]};
  end
endmodule

module execute (
    input      [31:0] insn, pc, rs1, rs2,
    output reg [31:0] result,  // or the address of a load or a store
    output            jumps,
    output     [31:0] target
);
  wire is_lui, is_auipc, is_jal, is_jalr, is_branch, is_load, is_store, is_op_imm, is_op;
  wire [31:0] imm;
  decoder decoder (.*);

  wire [ 2:0] funct3 = insn[14:12];
  wire [31:0] b = is_op || is_branch ? rs2 : imm;
  wire        subtracts = is_op && insn[30];
  wire [31:0] sum = rs1 + (subtracts ? ~b : b) + subtracts;
  wire        less = $signed(rs1) < $signed(b), below = rs1 < b;
  wire [32:0] right = $signed({insn[30] & rs1[31], rs1}) >>> b[4:0];
  wire        holds = !funct3[2] ? rs1 == b : funct3[1] ? below : less;
  wire [31:0] relative = pc + imm;

  assign jumps  = is_jal || is_jalr || is_branch && holds != funct3[0];
  assign target = is_jalr ? {sum[31:1], 1'b0} : relative;

  always @* begin
    case (is_op || is_op_imm ? funct3 : 3'd0)
      0: result = sum;
      1: result = rs1 << b[4:0];
      2: result = less;
      3: result = below;
      4: result = rs1 ^ b;
      5: result = right[31:0];
      6: result = rs1 | b;
      7: result = rs1 & b;
    endcase
    if (is_lui) result = imm;
    if (is_auipc) result = relative;
    if (is_jal || is_jalr) result = pc + 4;
  end
endmodule

// Which registers an instruction uses. 0 stands for none.
module register_fields (
    input  [31:0] insn,
    output [ 4:0] rd, rs1, rs2
);
  wire is_lui, is_auipc, is_jal, is_jalr, is_branch, is_load, is_store, is_op_imm, is_op;
  decoder decoder (.*, .imm());
  assign rd  = is_branch || is_store || insn[6:0] == 7'h0f ? 0 : insn[11:7];
  assign rs1 = is_lui || is_auipc || is_jal ? 0 : insn[19:15];
  assign rs2 = is_op || is_branch || is_store ? insn[24:20] : 0;
endmodule

module store_lanes (
    input  [ 1:0] size, offset,
    input  [31:0] value,
    output [ 3:0] mask,
    output [31:0] data
);
  assign mask = (size == 0 ? 4'b0001 : size == 1 ? 4'b0011 : 4'b1111) << offset;
  assign data = size == 0 ? {4{value[7:0]}} : size == 1 ? {2{value[15:0]}} : value;
endmodule

module load_lanes (
    input  [ 2:0] funct3,
    input  [ 1:0] offset,
    input  [31:0] word,
    output [31:0] value
);
  wire [15:0] half = offset[1] ? word[31:16] : word[15:0];
  wire [ 7:0] low = offset[0] ? half[15:8] : half[7:0];
  wire        sign = !funct3[2] && (funct3[0] ? half[15] : low[7]);
  assign value = funct3[1] ? word : funct3[0] ? {{16{sign}}, half} : {{24{sign}}, low};
endmodule
