// Numbers that the privileged specification gives names to.
#pragma once

#include <cstdint>

namespace reference {

enum Mode : unsigned { user = 0, supervisor = 1, machine = 3 };
enum class Access : unsigned { fetch, load, store };
constexpr uint64_t page_size = 4096;

namespace cause {
constexpr unsigned fetch_misaligned = 0, fetch_access = 1, illegal_instruction = 2, breakpoint = 3,
                   load_misaligned = 4, load_access = 5, store_misaligned = 6, store_access = 7,
                   user_ecall = 8, fetch_page = 12, load_page = 13, store_page = 15;
}

namespace irq {
constexpr uint64_t SSI = 1 << 1, MSI = 1 << 3, STI = 1 << 5, MTI = 1 << 7, SEI = 1 << 9,
                   MEI = 1 << 11;
constexpr uint64_t of_supervisor = SSI | STI | SEI, of_machine = MSI | MTI | MEI;
}  // namespace irq

namespace status {
constexpr unsigned mpp_place = 11;
constexpr uint64_t SIE = 1 << 1, MIE = 1 << 3, SPIE = 1 << 5, MPIE = 1 << 7, SPP = 1 << 8,
                   MPP = 3 << mpp_place, FS = 3 << 13, MPRV = 1 << 17, SUM = 1 << 18, MXR = 1 << 19,
                   TVM = 1 << 20, TW = 1 << 21, TSR = 1 << 22, UXL = uint64_t{3} << 32;
}  // namespace status

namespace envcfg {
constexpr uint64_t FIOM = 1, CBIE = 3 << 4, CBCFE = 1 << 6, STCE = uint64_t{1} << 63;
}

namespace pte {
constexpr uint64_t V = 1, R = 2, W = 4, X = 8, U = 16, A = 64, D = 128;
}

namespace csr {
constexpr unsigned fflags = 0x001, frm = 0x002, fcsr = 0x003;
constexpr unsigned sstatus = 0x100, sie = 0x104, stvec = 0x105, scounteren = 0x106,
                   senvcfg = 0x10a, sscratch = 0x140, sepc = 0x141, scause = 0x142, stval = 0x143,
                   sip = 0x144, satp = 0x180, mstatus = 0x300, misa = 0x301, medeleg = 0x302,
                   mideleg = 0x303, mie = 0x304, mtvec = 0x305, mcounteren = 0x306,
                   menvcfg = 0x30a, mstatush = 0x310, menvcfgh = 0x31a, mcountinhibit = 0x320,
                   mhpmevent3 = 0x323, mscratch = 0x340, mepc = 0x341, mcause = 0x342,
                   mtval = 0x343, mip = 0x344, pmpcfg0 = 0x3a0, pmpaddr0 = 0x3b0, mcycle = 0xb00,
                   cycle = 0xc00, mvendorid = 0xf11, mconfigptr = 0xf15,
                   stimecmp = 0x14d, stimecmph = 0x15d;
}

}  // namespace reference
