// The fmaf for targets that lack a sound one, against this machine's C library.
#include <math.h>
#include <stdio.h>

#include "microkernels/common.h"

static float (*const volatile reference)(float, float, float) = fmaf;

// As on a CPU without the instruction.
#undef __FMA__
#undef __ARM_FEATURE_FMA
#undef __FP_FAST_FMAF
#include "microkernels/simd/scalar/sound_libm.h"

static uint32_t random_bits(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)(state >> 32);
}

int main(void) {
  size_t rounded_twice = 0;
  for (uint32_t i = 0; i < 4000000; i++) {
    // Short significands make products that are ties, which a tiny addend must break.
    const uint32_t kept = ~0u << i % 24;
    const float a = float_from_bits(random_bits() & kept),
                b = float_from_bits(random_bits() & kept);
    const float c = float_from_bits(random_bits() & (i % 7 == 0 ? kept : ~0u));
    const float expected = reference(a, b, c), actual = exact_fmaf(a, b, c);
    if (isnan(expected) ? !isnan(actual) : float_bits(actual) != float_bits(expected)) {
      printf("%a * %a + %a is %a, not %a\n", a, b, c, expected, actual);
      return 1;
    }
    rounded_twice += !isnan(expected) && (float)((double)a * b + c) != expected;
  }
  printf("%zu of the inputs tell one rounding from two\n", rounded_twice);
  return rounded_twice < 1000;
}
