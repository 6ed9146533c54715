// The product of codes, for an ISA that widens them as it subtracts and multiplies.
#pragma once

#include "microkernels/loops/map_narrow.h"

SIMD_INLINE vu8 product_of_codes(enum lutra_datatype type, bool is_small, vu8 a, vu8 b,
                                 const struct lutra_kernel_params* params) {
  const int32_t zero_points[] = {params->a.zero_point, params->b.zero_point};
  const vu8 y = u8_scaled_product(a, b, zero_points, params->product_factor[0], is_small,
                                  (int16_t)params->y.zero_point, type == lutra_datatype_quint8);
  // A branch would keep the vectors of one iteration from overlapping.
  return is_small ? y : clamp_codes(y, &params->y, type);
}

#define PRODUCT_KERNEL(type)                                                                     \
  SIMD_INLINE vu8 usual_product_##type(vu8 a, vu8 b, const void* params) {                       \
    return product_of_codes(lutra_datatype_##type, true, a, b, params);                          \
  }                                                                                              \
  SIMD_INLINE vu8 any_product_##type(vu8 a, vu8 b, const void* params) {                         \
    return product_of_codes(lutra_datatype_##type, false, a, b, params);                         \
  }                                                                                              \
  SIMD_INLINE void widening_product_##type(struct map_types types, struct map_operands operands, \
                                           const struct lutra_kernel_params* params) {           \
    if (params->product_factor[0] <= 0.5f && params->y.quant_max - params->y.quant_min == 255) { \
      map_narrow(types, (struct narrow_lanes){.bytes = usual_product_##type}, operands, params); \
    } else {                                                                                     \
      map_narrow(types, (struct narrow_lanes){.bytes = any_product_##type}, operands, params);   \
    }                                                                                            \
  }

PRODUCT_KERNEL(qint8)
PRODUCT_KERNEL(quint8)
