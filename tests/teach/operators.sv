// Much of what Yosys has a cell for, to be compared with Icarus Verilog.
module operators (
    input  logic         clk, rst,
    input  logic [  7:0] a, b,
    input  logic [  2:0] n,
    output logic [511:0] y
);
  wire signed [7:0] sa = a, sb = b;
  wire [7:0] divisor = b | 8'd1;
  wire [31:0] far = {b == 0, 28'b0, n};
  wire [31:0] word = {a, b, ~a, ~b};
  logic [11:0] wide[16];
  logic [7:0] chosen, placed, first = 8'd5, later, table_[3:6], rows[4], bytes_read;
  logic [15:0] halves[2], patched;
  logic [8:0] carry;

  assign wide[0] = sa + sb, wide[1] = a - b, wide[2] = sa - sb, wide[3] = -a;
  assign wide[4] = sa * sb, wide[5] = ~sa, wide[6] = sa & sb, wide[7] = a ~^ b;
  assign wide[8] = sa >>> n, wide[9] = sa >> n, wide[10] = sa <<< n, wide[11] = a << far;
  assign wide[12] = sa / $signed(divisor), wide[13] = sa % $signed(divisor);
  assign wide[14] = a / divisor + a % divisor, wide[15] = sa >>> far;
  assign carry[0] = n[0];
  assign carry[8:1] = a & b | (a ^ b) & carry[7:0];

  always @* begin
    casez (a[3:0])
      4'b1???: chosen = b;
      4'b?1?0: chosen = ~b;
      4'b0011, 4'b0010: chosen = word[8*n[1:0]+:8];
      default: chosen = 8'(2 ** n);
    endcase
    placed = a;
    placed[n] = b[0];
    patched = {a, b};
    patched[n+4-:4] = ~b[3:0];
  end

  initial for (int i = 3; i <= 6; i++) table_[i] = 8'(i * 7);
  initial for (int i = 0; i < 2; i++) halves[i] = 0;
  always @(posedge clk) begin
    if (!rst) first <= first + a;
    if (!rst && n >= 3) table_[n] <= b;
    if (!rst && a[0]) halves[n[0]][15:8] <= b;
    if (rst) for (int i = 0; i < 4; i++) rows[i] <= 8'(i);
    else begin
      rows[a[1:0]] <= b;
      if (n[0]) rows[b[1:0]] <= a;
    end
    bytes_read <= rst ? 8'd0 : rows[n[2:1]];
  end
  always @(posedge clk or posedge rst)
    if (rst) later <= 8'h42;
    else if (n[1]) later <= later ^ b;

  for (genvar i = 0; i < 16; i++) assign y[12*i+:12] = wide[i];
  assign y[511:192] = {
    chosen, placed, patched, first, later, table_[3+n[1:0]], halves[n[2]], bytes_read, carry,
    sa < sb, a < b, sa >= sb, a <= b, sa > 3, a == b, a != 7, &a[1:0], |b[1:0], ^a, ~^b, !n, a && n
  };
endmodule
