// The binary operators that give bool. The operation is equal, not_equal, less or less_equal.
#pragma once

#include "microkernels/loops/codes.h"

SIMD_INLINE vu32 compare_floats(vf32 a, vf32 b, enum lutra_binary_operator operation) {
  if (operation == lutra_binary_equal) return bool_lanes(f32_equal(a, b));
  if (operation == lutra_binary_not_equal) return bool_lanes(mask_not(f32_equal(a, b)));
  if (operation == lutra_binary_less) return bool_lanes(f32_less(a, b));
  return bool_lanes(f32_less_equal(a, b));
}

SIMD_INLINE vu32 compare_int32(vi32 a, vi32 b, enum lutra_binary_operator operation) {
  if (operation == lutra_binary_equal) return bool_lanes(i32_equal(a, b));
  if (operation == lutra_binary_not_equal) return bool_lanes(mask_not(i32_equal(a, b)));
  return bool_lanes(operation == lutra_binary_less ? i32_less(a, b) : mask_not(i32_less(b, a)));
}

// For bool, and for codes that are quantized alike. a is at most b if it is the lesser of the two.
SIMD_INLINE vu8 compare_bytes(vu8 a, vu8 b, enum lutra_binary_operator operation,
                              enum lutra_datatype type) {
  if (type == lutra_datatype_bool) a = truth_of(a), b = truth_of(b);
  const vu8 least = type == lutra_datatype_qint8 ? (vu8)i8_min((vi8)a, (vi8)b) : u8_min(a, b);
  if (operation == lutra_binary_equal) return truth_of(a ^ b) ^ 1;
  if (operation == lutra_binary_not_equal) return truth_of(a ^ b);
  return operation == lutra_binary_less ? truth_of(least ^ b) : truth_of(least ^ a) ^ 1;
}

SIMD_INLINE vu8 logical_and(vu8 a, vu8 b) { return truth_of(u8_min(a, b)); }
SIMD_INLINE vu8 logical_or(vu8 a, vu8 b) { return truth_of(a | b); }
SIMD_INLINE vu8 logical_xor(vu8 a, vu8 b) { return truth_of(a) ^ truth_of(b); }
