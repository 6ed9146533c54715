#include "bench/isa_cap.h"

#ifdef __x86_64__
#include <asm/prctl.h>
#include <cpuid.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <stdexcept>

#include "lutra.h"

namespace lutra::bench {
namespace {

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
  registers[REG_RAX] = a;
  registers[REG_RBX] = b;
  registers[REG_RCX] = c;
  registers[REG_RDX] = d;
  registers[REG_RIP] += 2;
}

}  // namespace

void WithLutrasIsa(const std::function<void()>& function) {
  if (std::strcmp(lutra_isa(), "avx2") != 0 || !__builtin_cpu_supports("avx512f"))
    return function();
  struct sigaction emulate = {}, previous;
  emulate.sa_sigaction = EmulateCpuid;
  emulate.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &emulate, &previous);
  if (!SetCpuidFaulting(true))
    throw std::runtime_error("cannot cap the peers at AVX2: /proc/cpuinfo must list cpuid_fault");
  function();
  SetCpuidFaulting(false);
  sigaction(SIGSEGV, &previous, nullptr);
}

}  // namespace lutra::bench
#else
void lutra::bench::WithLutrasIsa(const std::function<void()>& function) { function(); }
#endif
