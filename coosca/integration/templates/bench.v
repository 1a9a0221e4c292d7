// Boots the core from its memory images, and prints what it sends to the UART. Run it in this
// folder. `+program=FILE` loads raw bytes too, `+cycles=N` sets the limit, and `+wave` keeps a wave.
/* verilator lint_off WIDTH */
module {{module}}_bench;
  parameter PAGES = 64;  // How many pages of 64 KiB the program may touch.
  localparam WIDTH = {{width}}, LANES = WIDTH / 8;
  // A device that the memory map lacks lies above every address.
  localparam [32:0] UART = {{uart}}, FINISHER = {{finisher}}, CLINT = {{clint}};
  localparam [32:0] MTIMECMP = CLINT + 'h4000, MTIME = CLINT + 'hbff8;

  reg clk = 0, rst = 1, msip = 0;
  reg [63:0] cycle = 0, limit, mtimecmp = ~64'h0;
  wire [63:0] mtime = cycle / {{cycles_per_tick}};
{{declarations}}

  {{module}} core (
{{links}}
  );

  reg [7:0] bytes[0:(PAGES << 16) - 1];
  integer page_of[0:65535];
  integer pages_used = 0;

  // Where an address is in `bytes`. A page gets its room when it is first used.
  task locate(input [31:0] address, output integer place);
    begin
      if (page_of[address[31:16]] < 0) begin
        if (pages_used == PAGES) $fatal(1, "The program needs more PAGES of memory.");
        page_of[address[31:16]] = pages_used;
        pages_used = pages_used + 1;
        for (place = (pages_used - 1) << 16; place < pages_used << 16; place = place + 1)
          bytes[place] = 0;
      end
      place = page_of[address[31:16]] << 16 | address[15:0];
    end
  endtask

  task read(input [31:0] word, output [WIDTH-1:0] data);
    integer lane, place;
    reg [32:0] address;
    for (lane = 0; lane < LANES; lane = lane + 1) begin
      address = word * LANES + lane;
      locate(address, place);
      if (address == UART + 5) data[8*lane+:8] = 8'h60;  // It can send, and has received nothing.
      else if (address >> 3 == MTIME >> 3) data[8*lane+:8] = mtime >> 8 * address[2:0];
      else data[8*lane+:8] = bytes[place];
    end
  endtask

  task write(input [31:0] word, input [WIDTH-1:0] data, input [LANES-1:0] mask);
    integer lane, place;
    reg [32:0] address;
    for (lane = 0; lane < LANES; lane = lane + 1)
      if (mask[lane]) begin
        address = word * LANES + lane;
        if (^{address, data[8*lane+:8]} === 1'bx) $fatal(1, "The core wrote an unknown value.");
        locate(address, place);
        bytes[place] = data[8*lane+:8];
        if (address == UART) $write("%c", data[7:0]);
        if (address == CLINT) msip = data[0];
        if (address >> 3 == MTIMECMP >> 3) mtimecmp[8*address[2:0]+:8] = data[8*lane+:8];
        if (address == FINISHER && data[15:0] == 'h3333)
          $fatal(1, "exit %0d after %0d cycles", data[31:16], cycle);
        if (address == FINISHER && data[15:0] == 'h5555) begin
          $display("exit 0 after %0d cycles", cycle);
          $finish;
        end
      end
  endtask

  task load_hex(input [8*256-1:0] name, input [31:0] base);
    integer file, count;
    reg [8*256-1:0] heading;
    reg [31:0] row;
    reg [WIDTH-1:0] data;
    begin
      file = $fopen(name, "r");
      if (file == 0) $fatal(1, "Cannot open %0s.", name);
      count = $fgets(heading, file);
      count = $fscanf(file, "@%h", row);
      while ($fscanf(file, "%h", data) == 1) begin
        write(base / LANES + row, data, ~0);
        row = row + 1;
      end
      $fclose(file);
    end
  endtask

  task load_bytes(input [8*1000-1:0] name, input [31:0] first);
    integer file, value;
    reg [31:0] address;
    begin
      file = $fopen(name, "rb");
      if (file == 0) $fatal(1, "Cannot open %0s.", name);
      address = first;
      for (value = $fgetc(file); value >= 0; value = $fgetc(file)) begin
        write(address / LANES, {LANES{value[7:0]}}, 1 << address % LANES);
        address = address + 1;
      end
      $fclose(file);
    end
  endtask

  reg [8*1000-1:0] program_file;
  integer page;
  initial begin
    for (page = 0; page < 65536; page = page + 1) page_of[page] = -1;
{{loads}}    if ($value$plusargs("program=%s", program_file)) load_bytes(program_file, {{first_address}});
    if (!$value$plusargs("cycles=%d", limit)) limit = 1000000;
    if ($test$plusargs("wave")) begin
      $dumpfile("{{module}}.vcd");
      $dumpvars(0, core);
    end
    // The bench acts between rising edges, so it never races with a netlist of gates.
    while (cycle < limit) begin
      #5 clk = 1;
      #5 clk = 0;
      rst = 0;
      cycle = cycle + 1;
      serve;
    end
    $fatal(1, "The program did not end in %0d cycles.", limit);
  end

{{bus}}endmodule
/* verilator lint_on WIDTH */
