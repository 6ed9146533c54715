// The x87's part of the floating-point environment. Lutra's own arithmetic is all SSE, but some C
// libraries compute exp, sin and the like on the x87, which has its own settings and flags.
#pragma once

#include <stdint.h>

#if defined(__i386__) || defined(__MINGW32__)
#define LUTRA_LIBM_USES_X87 1
#else
#define LUTRA_LIBM_USES_X87 0
#endif

struct lutra_x87_env {
  uint16_t control, status;
};

static inline struct lutra_x87_env read_x87_env(void) {
  struct lutra_x87_env env;
  __asm__ volatile("fnstcw %0\n\tfnstsw %1" : "=m"(env.control), "=m"(env.status) : : "memory");
  return env;
}

static inline struct lutra_x87_env enter_default_x87_env(void) {
  const uint16_t default_control = 0x37F;
  const struct lutra_x87_env saved = read_x87_env();
  if (saved.control != default_control)
    __asm__ volatile("fldcw %0" : : "m"(default_control) : "memory");
  return saved;
}

// The flags can only be written with all the rest, which is slow.
static inline void leave_default_x87_env(struct lutra_x87_env saved) {
  const unsigned flags = 0x3F;
  const struct lutra_x87_env now = read_x87_env();
  if (now.control == saved.control && ((now.status ^ saved.status) & flags) == 0) return;
  struct {
    uint32_t control, status, rest[5];
  } whole;
  __asm__ volatile("fnstenv %0" : "=m"(whole) : : "memory");
  whole.control = saved.control;
  whole.status = (whole.status & ~flags) | (saved.status & flags);
  __asm__ volatile("fldenv %0" : : "m"(whole) : "memory");
}
