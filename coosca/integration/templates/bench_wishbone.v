  task serve;
    begin
      if (^{wb_cyc, wb_stb} === 1'bx) $fatal(1, "The bus is in an unknown state.");
      wb_ack = wb_cyc && wb_stb;
      if (wb_ack && wb_we) write(wb_adr, wb_dat_w, wb_sel);
      else if (wb_ack) read(wb_adr, wb_dat_r);
    end
  endtask
