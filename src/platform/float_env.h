// Gives a thread the default floating-point environment for a while: round to nearest, subnormals
// kept, no traps. Leaving restores the settings and the exception flags that entering found.
//
// The compiler may move arithmetic across these two calls, so what they protect must be a call that
// it cannot see into.
#pragma once

#include <float.h>
#include <stdint.h>

#if FLT_EVAL_METHOD == 1 || FLT_EVAL_METHOD == 2 || FLT_EVAL_METHOD < 0
#error "Excess precision would change the results. On i386, compile with -msse2 -mfpmath=sse."
#endif

#if defined(__x86_64__)

#include <xmmintrin.h>

struct lutra_float_env {
  uint32_t mxcsr;
};

static inline struct lutra_float_env enter_default_float_env(void) {
  const uint32_t settings = 0xFFC0, default_settings = 0x1F80;
  const struct lutra_float_env saved = {_mm_getcsr()};
  if ((saved.mxcsr & settings) != default_settings)
    _mm_setcsr((saved.mxcsr & ~settings) | default_settings);
  return saved;
}

static inline void leave_default_float_env(struct lutra_float_env saved) {
  _mm_setcsr(saved.mxcsr);
}

#elif defined(__aarch64__)

// FPCR has the settings, whose defaults are 0, and FPSR the flags.
struct lutra_float_env {
  uint64_t fpcr, fpsr;
};

static inline uint64_t read_fpsr(void) {
  uint64_t fpsr;
  __asm__ volatile("mrs %0, fpsr" : "=r"(fpsr) : : "memory");
  return fpsr;
}

static inline void write_fpcr(uint64_t fpcr) {
  __asm__ volatile("msr fpcr, %0" : : "r"(fpcr) : "memory");
}

static inline struct lutra_float_env enter_default_float_env(void) {
  struct lutra_float_env saved = {0, read_fpsr()};
  __asm__ volatile("mrs %0, fpcr" : "=r"(saved.fpcr) : : "memory");
  if (saved.fpcr != 0) write_fpcr(0);
  return saved;
}

static inline void leave_default_float_env(struct lutra_float_env saved) {
  if (saved.fpcr != 0) write_fpcr(saved.fpcr);
  if (read_fpsr() != saved.fpsr) __asm__ volatile("msr fpsr, %0" : : "r"(saved.fpsr) : "memory");
}

#elif defined(__hexagon__)

struct lutra_float_env {
  uint32_t usr;
};

static inline void write_usr(uint32_t usr) { __asm__ volatile("usr = %0" : : "r"(usr) : "memory"); }

static inline struct lutra_float_env enter_default_float_env(void) {
  // The rounding mode and the five traps, whose defaults are 0. There is no flush-to-zero.
  const uint32_t settings = 0x3u << 22 | 0x1Fu << 25;
  struct lutra_float_env saved;
  __asm__ volatile("%0 = usr" : "=r"(saved.usr) : : "memory");
  if ((saved.usr & settings) != 0) write_usr(saved.usr & ~settings);
  return saved;
}

static inline void leave_default_float_env(struct lutra_float_env saved) { write_usr(saved.usr); }

#else

// Slower, and right everywhere: FE_DFL_ENV also turns off flush-to-zero, which C has no name for.
#include <fenv.h>

struct lutra_float_env {
  fenv_t whole;
};

static inline struct lutra_float_env enter_default_float_env(void) {
  struct lutra_float_env saved;
  fegetenv(&saved.whole);
  fesetenv(FE_DFL_ENV);
  return saved;
}

static inline void leave_default_float_env(struct lutra_float_env saved) { fesetenv(&saved.whole); }

#endif
