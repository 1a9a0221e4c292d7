// Your CPU. See handout.md.
module cpu (
    input         clk,
    input         rst,
    output [31:0] imem_addr,
    input  [31:0] imem_rdata,
    output [31:0] dmem_addr,
    output        dmem_read,
    input  [31:0] dmem_rdata,
    output [ 3:0] dmem_wmask,
    output [31:0] dmem_wdata,
    output        rvfi_valid,
    output [31:0] rvfi_pc_rdata,
    output [31:0] rvfi_insn,
    output [ 4:0] rvfi_rd_addr,
    output [31:0] rvfi_rd_wdata
);
  // TODO: cut your single-cycle core into five stages.
  assign imem_addr     = 0;
  assign dmem_addr     = 0;
  assign dmem_read     = 0;
  assign dmem_wmask    = 0;
  assign dmem_wdata    = 0;
  assign rvfi_valid    = 0;
  assign rvfi_pc_rdata = 0;
  assign rvfi_insn     = 0;
  assign rvfi_rd_addr  = 0;
  assign rvfi_rd_wdata = 0;
endmodule
