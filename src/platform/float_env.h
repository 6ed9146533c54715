// Gives a thread the default floating-point environment for a while: round to nearest, subnormals
// kept, no traps. Leaving restores the settings and the exception flags that entering found.
//
// The compiler may move arithmetic across these two calls, so what they protect must be a call that
// it cannot see into.
#pragma once

#include <stdint.h>

#include "src/platform/requirements.h"

#if defined(__x86_64__) || defined(__i386__)

#include <xmmintrin.h>

#include "src/platform/x87_env.h"

struct lutra_float_env {
  uint32_t mxcsr;
#if LUTRA_LIBM_USES_X87
  struct lutra_x87_env x87;
#endif
};

static inline struct lutra_float_env enter_default_float_env(void) {
  const uint32_t settings = 0xFFC0, default_settings = 0x1F80;
  struct lutra_float_env saved;
  saved.mxcsr = _mm_getcsr();
  if ((saved.mxcsr & settings) != default_settings)
    _mm_setcsr((saved.mxcsr & ~settings) | default_settings);
#if LUTRA_LIBM_USES_X87
  saved.x87 = enter_default_x87_env();
#endif
  return saved;
}

static inline void leave_default_float_env(struct lutra_float_env saved) {
#if LUTRA_LIBM_USES_X87
  leave_default_x87_env(saved.x87);
#endif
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

#elif defined(__arm__) && defined(__ARM_FP)

struct lutra_float_env {
  uint32_t fpscr;
};

static inline void write_fpscr(uint32_t fpscr) {
  __asm__ volatile("vmsr fpscr, %0" : : "r"(fpscr) : "memory");
}

static inline struct lutra_float_env enter_default_float_env(void) {
  // The formats, flush-to-zero, the rounding mode and the traps, whose defaults are 0.
  const uint32_t settings = 0x1Fu << 22 | 0x9Fu << 8;
  struct lutra_float_env saved;
  __asm__ volatile("vmrs %0, fpscr" : "=r"(saved.fpscr) : : "memory");
  if ((saved.fpscr & settings) != 0) write_fpscr(saved.fpscr & ~settings);
  return saved;
}

static inline void leave_default_float_env(struct lutra_float_env saved) {
  write_fpscr(saved.fpscr);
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

// C has no name for flush-to-zero, so on a CPU that has it, FE_DFL_ENV may leave it on.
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
