module multiplier (
    input  logic        clk, start,
    input  logic [63:0] rs1, rs2,
    input  logic        rs1_negative, rs2_negative, wants_low_half, is_mulw,
    output logic [63:0] result,
    output logic        done
);
  logic [127:0] product, addend;
  logic [63:0] left, excess;

  always_ff @(posedge clk)
    if (start) begin
      product <= '0;
      addend  <= 128'(rs1);
      left    <= rs2;
    end else begin
      if (left[0]) product <= product + addend;
      addend <= addend << 1;
      left   <= left >> 1;
    end

  assign done   = !start && left == 0;
  assign excess = (rs1_negative ? rs2 : '0) + (rs2_negative ? rs1 : '0);

  always_comb
    if (is_mulw) result = 64'(signed'(product[31:0]));
    else if (wants_low_half) result = product[63:0];
    else result = product[127:64] - excess;
endmodule
