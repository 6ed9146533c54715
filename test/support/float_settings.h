// This thread's rounding mode and flush-to-zero setting.
#pragma once

#include <cfenv>
#include <cstdint>
#include <vector>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace lutra::test {

inline constexpr int kRoundingModes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};

inline void SetFloatSettings(int rounding, [[maybe_unused]] bool flushes) {
  std::fesetround(rounding);
#if defined(__x86_64__)
  _mm_setcsr(flushes ? _mm_getcsr() | 0x8040 : _mm_getcsr() & ~0x8040u);
#elif defined(__aarch64__)
  uint64_t control;
  __asm__ volatile("mrs %0, fpcr" : "=r"(control));
  __asm__ volatile("msr fpcr, %0" : : "r"(flushes ? control | 1u << 24 : control & ~(1u << 24)));
#endif
}

// What a few sums come to tells the settings apart.
inline std::vector<float> ProbeFloatSettings() {
  volatile float one = 1, nudge = 0x1.8p-24f, subnormal = 0x1p-140f;
  return {one + nudge, -one - nudge, (subnormal + subnormal) * 0x1p100f};
}

}  // namespace lutra::test
