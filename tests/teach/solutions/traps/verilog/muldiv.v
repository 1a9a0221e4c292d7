// A bit in each cycle, on the operands' magnitudes. With FAST, a product takes no extra cycle.
module muldiv #(parameter FAST = 0) (
    input             clk, rst, wanted,
    input      [ 2:0] funct3,
    input      [31:0] rs1, rs2,
    output reg        busy,
    output            done,
    output     [31:0] result
);
  reg [31:0] high, low, operand;
  reg [5:0] steps;
  reg negative;

  wire divides = FAST || funct3[2];
  wire rs1_negative = rs1[31] && (funct3[2] ? !funct3[0] : funct3[1] != funct3[0]);
  wire rs2_negative = rs2[31] && (funct3[2] ? !funct3[0] : funct3[1:0] == 1);
  wire [32:0] sum = high + (low[0] ? operand : 32'b0);
  wire [33:0] difference = {high, low[31]} - operand;

  always @(posedge clk) begin
    busy <= !rst && wanted && !done;
    if (!busy) begin
      high <= 0;
      low <= rs1_negative ? -rs1 : rs1;
      operand <= rs2_negative ? -rs2 : rs2;
      negative <= funct3[2:1] == 3 ? rs1_negative : rs1_negative != rs2_negative && rs2 != 0;
      steps <= 0;
    end else begin
      steps <= steps + 1;
      if (!divides) {high, low} <= {sum, low[31:1]};
      else if (difference[33]) {high, low} <= {high[30:0], low, 1'b0};
      else {high, low} <= {difference[31:0], low[30:0], 1'b1};
    end
  end

  wire [63:0] product = $signed({rs1_negative, rs1}) * $signed({rs2_negative, rs2});
  wire [31:0] magnitude = (divides ? funct3[1] : funct3 != 0) ? high : low;
  wire [31:0] serial = negative ? ~magnitude + (divides || low == 0) : magnitude;
  wire at_once = FAST && !funct3[2];
  assign done = at_once || busy && steps[5];
  assign result = !at_once ? serial : funct3 == 0 ? product[31:0] : product[63:32];
endmodule
