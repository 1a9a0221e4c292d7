// An RV32I core, so far with nothing inside. Both memories answer in the same cycle.
module my_part (
    input             clk,
    input             rst,

    output reg [31:0] imem_addr,       // the pc
    input      [31:0] imem_rdata,      // the instruction there

    output     [31:0] dmem_addr,       // the address of a byte
    output            dmem_read,       // high for a load
    input      [31:0] dmem_rdata,      // the whole word that holds that byte
    output     [ 3:0] dmem_wmask,      // a bit for each byte that a store writes
    output     [31:0] dmem_wdata,      // with each byte in its own lane

    // What coosca checks: the instruction that finishes in this cycle.
    output            rvfi_valid,
    output     [31:0] rvfi_pc_rdata,
    output     [31:0] rvfi_insn,
    output     [ 4:0] rvfi_rd_addr,    // 0 if it writes no register
    output     [31:0] rvfi_rd_wdata
);
  always @(posedge clk) imem_addr <= rst ? 0 : imem_addr + 4;

  assign {dmem_addr, dmem_read, dmem_wmask, dmem_wdata} = 0;

  assign rvfi_valid = 1;
  assign rvfi_pc_rdata = imem_addr;
  assign rvfi_insn = imem_rdata;
  assign {rvfi_rd_addr, rvfi_rd_wdata} = 0;
endmodule
