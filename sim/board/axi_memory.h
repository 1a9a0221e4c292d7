// Memory on an AXI4 port, standing in for a Zynq's DDR. It serves one burst of each kind at a time.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <vector>

class AxiMemory {
public:
  AxiMemory(uint64_t base, std::vector<uint8_t> &bytes) : base_(base), bytes_(bytes) {}

  // Call before the rising edge, to see the transfers that it will make.
  template <class Top> void sample(const Top &top) {
    constexpr unsigned lanes = sizeof top.m_axi_wdata;
    if (read_delay_ > 0) read_delay_--;
    if (top.m_axi_rvalid && top.m_axi_rready) read_address_ += lanes, reads_left_--;
    if (top.m_axi_arvalid && top.m_axi_arready) {
      read_address_ = top.m_axi_araddr & ~(lanes - 1);
      reads_left_ = top.m_axi_arlen + 1u;
      read_delay_ = LATENCY;
    }
    if (top.m_axi_bvalid && top.m_axi_bready) responding_ = false;
    if (top.m_axi_wvalid && top.m_axi_wready) {
      for (unsigned lane = 0; lane < lanes; lane++)
        if (top.m_axi_wstrb >> lane & 1)
          *at(write_address_ + lane) = static_cast<uint8_t>(top.m_axi_wdata >> 8 * lane);
      write_address_ += lanes;
      responding_ = --writes_left_ == 0;
      if (responding_ != bool(top.m_axi_wlast)) throw std::runtime_error("WLAST was misplaced");
    }
    if (top.m_axi_awvalid && top.m_axi_awready) {
      write_address_ = top.m_axi_awaddr & ~(lanes - 1);
      writes_left_ = top.m_axi_awlen + 1u;
    }
  }

  // Call after the rising edge.
  template <class Top> void drive(Top &top) {
    top.m_axi_arready = reads_left_ == 0;
    top.m_axi_rvalid = reads_left_ > 0 && read_delay_ == 0;
    top.m_axi_rlast = reads_left_ == 1;
    if (top.m_axi_rvalid) std::memcpy(&top.m_axi_rdata, at(read_address_), sizeof top.m_axi_rdata);
    top.m_axi_awready = writes_left_ == 0 && !responding_;
    top.m_axi_wready = writes_left_ > 0;
    top.m_axi_bvalid = responding_;
  }

private:
  static constexpr unsigned LATENCY = 12;

  uint8_t *at(uint64_t address) {
    if (address - base_ >= bytes_.size())
      throw std::runtime_error("the SoC reached outside its share of the DDR");
    return &bytes_[address - base_];
  }

  const uint64_t base_;
  std::vector<uint8_t> &bytes_;
  uint64_t read_address_ = 0, write_address_ = 0;
  unsigned reads_left_ = 0, writes_left_ = 0, read_delay_ = 0;
  bool responding_ = false;
};
