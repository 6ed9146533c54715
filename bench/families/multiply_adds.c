// Loops of fused multiply-adds and nothing else, for vectors of 8 and of 16 floats.
#include <stddef.h>

#ifdef __x86_64__

// Enough independent sums to hide the instruction's latency on two units.
enum { sums = 12 };

#define DEFINE_MULTIPLY_ADDS(lanes, isa, r)                              \
  __attribute__((target(isa))) int multiply_adds_##lanes(size_t count) { \
    __asm__ volatile("vzeroall");                                        \
    for (size_t turns = count / sums / (lanes); turns != 0; turns--) {   \
      __asm__ volatile(                                                  \
          ".irp sum,0,1,2,3,4,5,6,7,8,9,10,11\n"                         \
          "vfmadd231ps %" r "14, %" r "15, %" r "\\sum\n.endr");         \
    }                                                                    \
    __asm__ volatile("vzeroall");                                        \
    return 0;                                                            \
  }

DEFINE_MULTIPLY_ADDS(8, "avx2,fma", "ymm")
DEFINE_MULTIPLY_ADDS(16, "avx512f", "zmm")

#endif
