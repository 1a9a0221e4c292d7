module divider (
    input             clk, start,
    input      [63:0] dividend, divisor,
    output reg [63:0] quotient, remainder,
    output            done
);
  reg  [ 6:0] count;
  wire [64:0] trial = {remainder, quotient[63]};
  wire        fits = trial >= divisor;
  wire        short = dividend[63:16] == 0 && divisor != 0;

  always @(posedge clk)
    if (start) begin
      quotient  <= short ? dividend << 48 : dividend;
      remainder <= 0;
      count     <= short ? 16 : 64;
    end else if (!done) begin
      quotient  <= {quotient[62:0], fits};
      remainder <= fits ? trial - divisor : trial;
      count     <= count - 1;
    end

  assign done = count == 0;
endmodule
