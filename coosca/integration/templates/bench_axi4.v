  localparam IDLE = 0, READING = 1, WRITING = 2, RESPONDING = 3;
  reg [1:0] state = IDLE;
  reg [31:0] next_word;
  reg [7:0] beats_left;

  task serve;
    begin
      if (^{m_axi_arvalid, m_axi_awvalid, m_axi_wvalid, m_axi_rready, m_axi_bready} === 1'bx)
        $fatal(1, "The bus is in an unknown state.");
      m_axi_arready = state == IDLE;
      m_axi_awready = state == IDLE && !m_axi_arvalid;
      m_axi_rvalid = state == READING;
      m_axi_wready = state == WRITING;
      m_axi_bvalid = state == RESPONDING;
      case (state)
        IDLE: begin
          next_word = (m_axi_arvalid ? m_axi_araddr : m_axi_awaddr) / LANES;
          beats_left = m_axi_arlen;
          state = m_axi_arvalid ? READING : m_axi_awvalid ? WRITING : IDLE;
        end
        READING: begin
          read(next_word, m_axi_rdata);
          m_axi_rlast = beats_left == 0;
          next_word = next_word + m_axi_rready;
          beats_left = beats_left - m_axi_rready;
          if (m_axi_rready && m_axi_rlast) state = IDLE;
        end
        WRITING:
        if (m_axi_wvalid) begin
          write(next_word, m_axi_wdata, m_axi_wstrb);
          next_word = next_word + 1;
          if (m_axi_wlast) state = RESPONDING;
        end
        RESPONDING: if (m_axi_bready) state = IDLE;
      endcase
    end
  endtask
