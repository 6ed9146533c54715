// Stands in for what some C libraries get wrong. isas.bzl includes it ahead of the scalar sources
// on targets that may have one of those.
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

// MinGW's own sin and cos are the x87's, which lose a large angle. These are those of Windows.
#if defined(__MINGW32__) && defined(__x86_64__)

extern double (*__imp_sin)(double), (*__imp_cos)(double);  // NOLINT(bugprone-reserved-identifier)

static inline double windows_sin(double x) { return __imp_sin(x); }
static inline double windows_cos(double x) { return __imp_cos(x); }

#define sin windows_sin
#define cos windows_cos

#endif

// Without the instruction, fmaf rounds twice in Microsoft's library, in MinGW's and in FreeBSD's.
#if !defined(__FMA__) && !defined(__ARM_FEATURE_FMA) && !defined(__FP_FAST_FMAF)

// The product is exact in double. The sum is rounded to odd there: if it is inexact, to the
// neighbour whose last bit is set. That is never a tie of floats, so it rounds as the true sum
// does.
static __attribute__((noinline, unused)) float exact_fmaf(float a, float b, float c) {
  const double product = (double)a * b;
  double sum = product + c;
  const double part_of_c = sum - product;
  const double error = (product - (sum - part_of_c)) + (c - part_of_c);
  // With an infinity or a NaN, the error is NaN.
  if (error < 0 || error > 0) {
    uint64_t bits;
    memcpy(&bits, &sum, sizeof bits);
    bits = (bits - ((error < 0) != (sum < 0))) | 1;
    memcpy(&sum, &bits, sizeof sum);
  }
  return (float)sum;
}

#define fmaf exact_fmaf

#endif
