// The caller's rounding mode and flush-to-zero change no result, and stay as they were, as do the
// exception flags. The suites show that in depth; this is for targets where they are not run.
#include <fenv.h>
#include <lutra.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#if defined(__SSE__)
#include <xmmintrin.h>
#endif

static void flush_to_zero(void) {
#if defined(__arm__)
  uint32_t fpscr;
  __asm__ volatile("vmrs %0, fpscr" : "=r"(fpscr));
  __asm__ volatile("vmsr fpscr, %0" : : "r"(fpscr | 1u << 24));
#elif defined(__aarch64__)
  uint64_t fpcr;
  __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
  __asm__ volatile("msr fpcr, %0" : : "r"(fpcr | 1u << 24));
#else
  _mm_setcsr(_mm_getcsr() | 0x8040);
#endif
}

static bool rounds_up_and_flushes(void) {
  volatile float one = 1, subnormal = 0x1p-140f;
  return fegetround() == FE_UPWARD && one + 0x1p-30f > 1 && (subnormal + subnormal) * 0x1p100f == 0;
}

struct results {
  float squares[3];
  int8_t softmax[3];
};

// Softmax of codes calls the C library's exp, which may run on another unit.
static bool compute(struct results* results) {
  static const float x[] = {0x1p-70f, 0x1.000002p0f, 0x1p100f};
  static const int8_t codes[] = {-7, 0, 9};
  static const struct lutra_quantization_params in = {0, 0.1f, 0, 0}, out = {-128, 0x1p-8f, 0, 0};
  const size_t n = 3;
  return !lutra_run_unary_elementwise_nc(lutra_unary_square, lutra_datatype_fp32,
                                         lutra_datatype_fp32, NULL, NULL, NULL, 0, 1, n, n, n, NULL,
                                         x, results->squares) &&
         !lutra_run_softmax_nd(lutra_datatype_qint8, lutra_datatype_qint8, lutra_datatype_invalid,
                               1, &in, &out, 0, 1, &n, 0, NULL, codes, NULL, results->softmax,
                               NULL);
}

static bool check(bool holds, const char* claim) {
  if (!holds) printf("It is false that %s. %s\n", claim, lutra_last_error());
  return holds;
}

int main(void) {
  // 2^-140, 1 + 2^-22 and infinity; and 256 times the shares of e^-0.7, 1 and e^0.9, less 128.
  static const uint32_t squares[] = {0x200, 0x3F800002, 0x7F800000};
  static const int8_t softmax[] = {-96, -63, 31};
  struct results results;
  fesetround(FE_UPWARD);
  flush_to_zero();
  bool passes = check(rounds_up_and_flushes(), "the test can change the settings");
  feclearexcept(FE_ALL_EXCEPT);
  feraiseexcept(FE_DIVBYZERO);
  passes &= check(compute(&results), "the calls succeed");
  passes &= check(fetestexcept(FE_ALL_EXCEPT) == FE_DIVBYZERO, "the flags are kept");
  passes &= check(rounds_up_and_flushes(), "the settings are kept");
  uint32_t bits[3];
  memcpy(bits, results.squares, sizeof bits);
  passes &= check(memcmp(bits, squares, sizeof bits) == 0, "the squares are right");
  passes &= check(memcmp(results.softmax, softmax, sizeof softmax) == 0, "softmax is right");
  return !passes;
}
