module cpu (
    input  logic        clk, rst,
    input  logic [31:0] imem_rdata, dmem_rdata,
    output logic [31:0] imem_addr, dmem_addr, dmem_wdata,
    output logic        dmem_read,
    output logic [ 3:0] dmem_wmask,
    output logic        rvfi_valid,
    output logic [31:0] rvfi_pc_rdata, rvfi_insn, rvfi_rd_wdata,
    output logic [ 4:0] rvfi_rd_addr
);
  // An empty stage is all zeros, so it neither loads, nor stores, nor writes a register.
  typedef struct packed {
    logic valid, is_load, is_store;
    logic [4:0] rd, rs1, rs2;
    logic [31:0] pc, insn, a, b, result;
  } stage_t;
  stage_t d, e, executed, m, w;
  logic [31:0] x[32], d_pc, a, b, result, target, loaded, w_value;
  logic [4:0] rd, rs1, rs2;
  logic [3:0] mask;
  logic d_valid, jumps, stall;

  // Fetch. A stalled instruction is simply asked for again.
  assign imem_addr = jumps ? target : stall ? d_pc : d_pc + 4;

  // Decode
  register_fields fields (imem_rdata, rd, rs1, rs2);
  function automatic logic [31:0] read(logic [4:0] number);
    return number == 0 ? 0 : number == w.rd ? w_value : x[number];
  endfunction
  assign stall = e.is_load && e.rd != 0 && (e.rd == rs1 || e.rd == rs2);
  always_comb begin
    d = '{valid: 1, rd: rd, rs1: rs1, rs2: rs2, pc: d_pc, insn: imem_rdata, default: 0};
    {d.is_load, d.is_store} = {imem_rdata[6:0] == 7'h03, imem_rdata[6:0] == 7'h23};
    {d.a, d.b} = {read(rs1), read(rs2)};
  end

  // Execute
  function automatic logic [31:0] newest(logic [4:0] number, logic [31:0] old);
    if (number != 0 && number == m.rd) return m.result;
    if (number != 0 && number == w.rd) return w_value;
    return old;
  endfunction
  assign a = newest(e.rs1, e.a), b = newest(e.rs2, e.b);
  execute execute (e.insn, e.pc, a, b, result, jumps, target);
  always_comb begin
    executed = e;
    {executed.b, executed.result} = {b, result};
  end

  // Memory
  store_lanes store (m.insn[13:12], m.result[1:0], m.b, mask, dmem_wdata);
  assign dmem_addr = m.result, dmem_read = m.is_load, dmem_wmask = m.is_store ? mask : 0;

  // Writeback
  load_lanes load (w.insn[14:12], w.result[1:0], dmem_rdata, loaded);
  assign w_value = w.is_load ? loaded : w.result;
  assign rvfi_valid = w.valid, rvfi_pc_rdata = w.pc, rvfi_insn = w.insn;
  assign rvfi_rd_addr = w.rd, rvfi_rd_wdata = w_value;

  always_ff @(posedge clk) begin
    x[w.rd] <= w_value;
    {d_valid, d_pc} <= {1'b1, imem_addr};
    e <= d_valid && !stall && !jumps ? d : '0;
    m <= executed;
    w <= m;
    if (rst) {d_valid, d_pc, e, m, w} <= {1'b0, 32'h7fff_fffc, {3 * $bits(stage_t) {1'b0}}};
  end
endmodule
