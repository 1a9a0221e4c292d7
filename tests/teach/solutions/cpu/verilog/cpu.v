module cpu (
    input         clk, rst,
    input  [31:0] imem_rdata, dmem_rdata,
    output [31:0] imem_addr, dmem_addr, dmem_wdata,
    output        dmem_read,
    output [ 3:0] dmem_wmask,
    output        rvfi_valid,
    output [31:0] rvfi_pc_rdata, rvfi_insn, rvfi_rd_wdata,
    output [ 4:0] rvfi_rd_addr
);
  reg [31:0] pc, x[0:31];
  wire [31:0] insn = imem_rdata, result, target, loaded;
  wire [4:0] rd, rs1, rs2;
  wire [3:0] mask;
  wire jumps;

  wire [31:0] a = rs1 == 0 ? 0 : x[rs1], b = rs2 == 0 ? 0 : x[rs2];
  wire [31:0] value = dmem_read ? loaded : result;
  register_fields fields (insn, rd, rs1, rs2);
  execute execute (insn, pc, a, b, result, jumps, target);
  store_lanes store (insn[13:12], result[1:0], b, mask, dmem_wdata);
  load_lanes load (insn[14:12], result[1:0], dmem_rdata, loaded);

  always @(posedge clk) begin
    pc <= rst ? 32'h8000_0000 : jumps ? target : pc + 4;
    x[rd] <= value;
  end

  assign imem_addr = pc, dmem_addr = result, dmem_read = insn[6:0] == 7'h03;
  assign dmem_wmask = insn[6:0] == 7'h23 ? mask : 0;
  assign rvfi_valid = 1, rvfi_pc_rdata = pc, rvfi_insn = insn;
  assign rvfi_rd_addr = rd, rvfi_rd_wdata = value;
endmodule
