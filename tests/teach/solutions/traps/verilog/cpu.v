// Everything that can trap is known in Execute, so CSRs and traps are all handled there.
module cpu (
    input         clk, rst, timer_interrupt,
    input  [31:0] imem_rdata, dmem_rdata,
    output [31:0] imem_addr, dmem_addr, dmem_wdata,
    output        dmem_read,
    output [ 3:0] dmem_wmask,
    output        rvfi_valid, rvfi_trap,
    output [31:0] rvfi_pc_rdata, rvfi_insn, rvfi_rd_wdata,
    output [ 4:0] rvfi_rd_addr
);
  localparam FAST = 0;  // multiplies in one cycle, and guesses at jumps in Decode

  reg [31:0] x[0:31], d_pc, e_pc, e_insn, e_a, e_b, m_pc, m_insn, m_b, m_result;
  reg [31:0] w_pc, w_insn, w_result, mtvec, mepc, mscratch, mcause;
  reg [4:0] e_rd, e_rs1, e_rs2, m_rd, w_rd;
  reg d_valid, e_valid, e_guessed, m_valid, m_trap, m_load, m_store, w_valid, w_trap, w_load;
  reg mie, mpie, mtie;
  wire [31:0] w_value;

  // Decode
  wire [4:0] rd, rs1, rs2;
  wire [31:0] imm;
  wire is_jal, is_branch;
  register_fields fields (imem_rdata, rd, rs1, rs2);
  decoder decoder (.insn(imem_rdata), .is_jal(is_jal), .is_branch(is_branch), .imm(imm));
  wire [6:0] opcode = e_insn[6:0], funct7 = e_insn[31:25];
  wire [2:0] funct3 = e_insn[14:12];
  wire is_load = opcode == 7'h03, is_store = opcode == 7'h23;
  wire load_use = e_valid && is_load && e_rd != 0 && (e_rd == rs1 || e_rd == rs2);
  wire guess = FAST && d_valid && (is_jal || is_branch && imm[31]);

  // Execute
  wire [31:0] a = e_rs1 == 0 ? 0 : e_rs1 == m_rd ? m_result : e_rs1 == w_rd ? w_value : e_a;
  wire [31:0] b = e_rs2 == 0 ? 0 : e_rs2 == m_rd ? m_result : e_rs2 == w_rd ? w_value : e_b;
  wire [31:0] result, target, slow_result;
  wire jumps, busy, done;
  execute execute (e_insn, e_pc, a, b, result, jumps, target);

  wire is_slow = opcode == 7'h33 && funct7 == 1, is_csr = opcode == 7'h73 && funct3[1:0] != 0;
  wire is_ecall = e_insn == 32'h73, is_ebreak = e_insn == 32'h0010_0073;
  wire is_mret = e_insn == 32'h3020_0073, is_wfi = e_insn == 32'h1050_0073;
  reg legal;
  always @*
    case (opcode)
      7'h37, 7'h17, 7'h6f: legal = 1;
      7'h67, 7'h0f: legal = funct3 == 0;
      7'h63: legal = funct3[2:1] != 1;
      7'h03: legal = funct3 != 3 && funct3 < 6;
      7'h23: legal = funct3 < 3;
      7'h13: legal = funct3[1:0] != 1 || funct7 == 0 || funct7 == 32 && funct3 == 5;
      7'h33: legal = funct7 < 2 || funct7 == 32 && (funct3 == 0 || funct3 == 5);
      7'h73: legal = is_csr || is_ecall || is_ebreak || is_mret || is_wfi;
      default: legal = 0;
    endcase
  wire misaligned = funct3[1] ? result[1:0] != 0 : funct3[0] && result[0];
  wire faults = !legal || is_ecall || is_ebreak || (is_load || is_store) && misaligned
      || jumps && target[1];
  wire [3:0] cause = !legal ? 2 : is_ecall ? 11 : is_ebreak ? 3 : is_load ? 4 : is_store ? 6 : 0;
  wire interrupted = e_valid && timer_interrupt && mie && mtie && !busy;
  wire traps = interrupted || e_valid && faults;
  wire runs = e_valid && !traps;

  muldiv #(FAST) muldiv (clk, rst, runs && is_slow, funct3, a, b, busy, done, slow_result);
  wire waits = runs && is_slow && !done;

  reg [31:0] csr;
  always @*
    case (e_insn[31:20])
      12'h300: csr = {2'b11, 3'b0, mpie, 3'b0, mie, 3'b0};
      12'h304: csr = {mtie, 7'b0};
      12'h305: csr = mtvec;
      12'h340: csr = mscratch;
      12'h341: csr = mepc;
      12'h342: csr = mcause;
      12'h344: csr = {timer_interrupt, 7'b0};
      default: csr = 0;
    endcase
  wire [31:0] operand = funct3[2] ? e_insn[19:15] : a;
  wire [31:0] new_csr = !funct3[1] ? operand : funct3[0] ? csr & ~operand : csr | operand;

  always @(posedge clk) begin
    if (runs && is_csr)
      case (e_insn[31:20])
        12'h300: {mpie, mie} <= {new_csr[7], new_csr[3]};
        12'h304: mtie <= new_csr[7];
        12'h305: mtvec <= new_csr & ~3;
        12'h340: mscratch <= new_csr;
        12'h341: mepc <= new_csr & ~3;
        12'h342: mcause <= new_csr & 32'h8000_000f;
      endcase
    if (runs && is_mret) {mpie, mie} <= {1'b1, mpie};
    if (traps) begin
      {mpie, mie} <= {mie, 1'b0};
      mepc <= e_pc;
      mcause <= interrupted ? 32'h8000_0007 : cause;
    end
    if (rst) {mpie, mie, mtie} <= 0;
  end

  // Fetch
  wire redirects = traps || runs && (is_mret || jumps != e_guessed);
  assign imem_addr = traps ? mtvec : redirects ? (is_mret ? mepc : jumps ? target : e_pc + 4)
      : load_use || waits ? d_pc : d_pc + (guess ? imm & ~3 : 4);

  // Memory and Writeback
  wire [3:0] mask;
  wire [31:0] loaded;
  store_lanes store (m_insn[13:12], m_result[1:0], m_b, mask, dmem_wdata);
  load_lanes load (w_insn[14:12], w_result[1:0], dmem_rdata, loaded);
  assign dmem_addr = m_result, dmem_read = m_load, dmem_wmask = m_store ? mask : 0;
  assign w_value = w_load ? loaded : w_result;
  assign rvfi_valid = w_valid, rvfi_trap = w_trap, rvfi_pc_rdata = w_pc, rvfi_insn = w_insn;
  assign rvfi_rd_addr = w_rd, rvfi_rd_wdata = w_value;

  always @(posedge clk) begin
    x[w_rd] <= w_value;
    {d_valid, d_pc} <= {1'b1, imem_addr};
    if (!waits) begin
      e_valid <= d_valid && !load_use && !redirects;
      {e_pc, e_insn, e_rd, e_rs1, e_rs2, e_guessed} <= {d_pc, imem_rdata, rd, rs1, rs2, guess};
      e_a <= rs1 == w_rd ? w_value : x[rs1];
      e_b <= rs2 == w_rd ? w_value : x[rs2];
    end
    m_valid <= e_valid && !interrupted && !waits;
    m_rd <= runs && !waits ? e_rd : 0;
    {m_trap, m_load, m_store} <= {faults, runs && is_load, runs && is_store};
    {m_pc, m_insn, m_b} <= {e_pc, e_insn, b};
    m_result <= is_slow ? slow_result : is_csr ? csr : result;
    {w_valid, w_trap, w_load, w_rd} <= {m_valid, m_trap, m_load, m_rd};
    {w_pc, w_insn, w_result} <= {m_pc, m_insn, m_result};
    if (rst) begin
      {d_valid, e_valid, m_valid, m_load, m_store, w_valid} <= 0;
      d_pc <= 32'h7fff_fffc;
    end
  end
endmodule
