#include "bench/isa_cap.h"

#ifdef __x86_64__
#include <asm/prctl.h>
#include <cpuid.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

namespace {

// In EAX of leaf 7, subleaf 1.
constexpr unsigned kAvxVnni = 1 << 4;

// While this is on, CPUID raises SIGSEGV.
bool SetCpuidFaulting(bool is_on) { return syscall(SYS_arch_prctl, ARCH_SET_CPUID, !is_on) == 0; }

void EmulateCpuid(int, siginfo_t*, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (std::memcmp(reinterpret_cast<const void*>(registers[REG_RIP]), "\x0F\xA2", 2) != 0) {
    // A real fault, which now repeats and ends the program.
    (void)std::signal(SIGSEGV, SIG_DFL);
    return;
  }
  const auto leaf = static_cast<unsigned>(registers[REG_RAX]);
  const auto subleaf = static_cast<unsigned>(registers[REG_RCX]);
  unsigned a, b, c, d;
  SetCpuidFaulting(false);
  __cpuid_count(leaf, subleaf, a, b, c, d);
  SetCpuidFaulting(true);
  // Leaf 13 lists the sets of registers that can be saved. Without AVX-512's three, the cpuinfo
  // library reports none of its extensions.
  if (leaf == 13 && subleaf == 0) a &= ~0xE0u;
  // Other libraries look here: for AVX-512's foundation, its four common parts and its VNNI. All of
  // subleaf 1 is newer than AVX2.
  if (leaf == 7 && subleaf == 0) {
    b &= ~(bit_AVX512F | bit_AVX512CD | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL);
    c &= ~bit_AVX512VNNI;
  }
  if (leaf == 7 && subleaf == 1) a = d = 0;
  registers[REG_RAX] = a;
  registers[REG_RBX] = b;
  registers[REG_RCX] = c;
  registers[REG_RDX] = d;
  registers[REG_RIP] += 2;
}

bool HasMoreThanAvx2() {
  unsigned a = 0, b = 0, c, d;
  __get_cpuid_count(7, 0, &a, &b, &c, &d);
  if ((b & bit_AVX512F) != 0) return true;
  return a != 0 && __get_cpuid_count(7, 1, &a, &b, &c, &d) && (a & kAvxVnni) != 0;
}

}  // namespace

bool CapAtAvx2(bool is_on) {
  static const bool has_more = HasMoreThanAvx2();
  if (!has_more) return true;
  struct sigaction emulate = {};
  emulate.sa_sigaction = EmulateCpuid;
  emulate.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &emulate, nullptr);
  return SetCpuidFaulting(is_on);
}
#else
bool CapAtAvx2(bool) { return true; }
#endif
