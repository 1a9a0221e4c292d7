// A first RV32I core, as a textbook draws it: no CSRs, no traps, and memory that answers at once.
module single_cycle (
    input clk, input reset,
    output reg [31:0] pc, input [31:0] instruction,
    output [31:0] address, output load, input [31:0] read_data,
    output [3:0] strobes, output [31:0] write_data,
    output reg_write, output [4:0] rd, output reg [31:0] result
);
  localparam LUI = 7'h37, AUIPC = 7'h17, JAL = 7'h6f, JALR = 7'h67, BRANCH = 7'h63;
  localparam LOAD = 7'h03, STORE = 7'h23, OP_IMM = 7'h13, OP = 7'h33;

  wire [31:0] i = instruction;
  wire [6:0] opcode = i[6:0];
  wire [2:0] funct3 = i[14:12];
  wire [31:0] imm_i = {{20{i[31]}}, i[31:20]}, imm_s = {{20{i[31]}}, i[31:25], i[11:7]};
  wire [31:0] imm_b = {{20{i[31]}}, i[7], i[30:25], i[11:8], 1'b0}, imm_u = {i[31:12], 12'b0};
  wire [31:0] imm_j = {{12{i[31]}}, i[19:12], i[20], i[30:21], 1'b0};

  reg [31:0] registers[0:31];
  wire [31:0] a = i[19:15] ? registers[i[19:15]] : 0, rs2 = i[24:20] ? registers[i[24:20]] : 0;
  wire [31:0] b = opcode == OP_IMM ? imm_i : rs2;
  wire less = $signed(a) < $signed(b), below = a < b;
  wire [31:0] arithmetic_shift = $signed(a) >>> b[4:0];

  reg [31:0] alu;
  always @* case (funct3)
    0: alu = opcode == OP && i[30] ? a - b : a + b;
    1: alu = a << b[4:0];
    2: alu = {31'b0, less};
    3: alu = {31'b0, below};
    4: alu = a ^ b;
    5: alu = i[30] ? arithmetic_shift : a >> b[4:0];
    6: alu = a | b;
    7: alu = a & b;
  endcase

  assign address = a + (opcode == STORE ? imm_s : imm_i);
  assign load = opcode == LOAD;
  assign strobes = opcode != STORE ? 0 : (funct3[1] ? 4'hf : funct3[0] ? 4'h3 : 4'h1) << address[1:0];
  assign write_data = rs2 << 8 * address[1:0];
  wire [31:0] word = read_data >> 8 * address[1:0];
  wire [31:0] loaded = funct3[1] ? word
                     : funct3[0] ? {{16{word[15] & ~funct3[2]}}, word[15:0]}
                                 : {{24{word[7] & ~funct3[2]}}, word[7:0]};

  always @* case (opcode)
    LUI: result = imm_u;
    AUIPC: result = pc + imm_u;
    JAL, JALR: result = pc + 4;
    LOAD: result = loaded;
    default: result = alu;
  endcase
  assign rd = i[11:7];
  assign reg_write = opcode != BRANCH && opcode != STORE && opcode != 7'h0f;

  wire taken = opcode == BRANCH && funct3[0] != (!funct3[2] ? a == b : funct3[1] ? below : less);
  always @(posedge clk) begin
    if (reg_write && !reset) registers[rd] <= result;
    if (reset) pc <= 0;
    else if (opcode == JALR) pc <= address & ~1;
    else pc <= pc + (opcode == JAL ? imm_j : taken ? imm_b : 4);
  end
endmodule
