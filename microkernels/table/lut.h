// Any function of a byte, and the cheaper forms that some tables take.
#pragma once

#include "microkernels/loops/map_narrow.h"

SIMD_INLINE vu8 lut_lanes(vu8 a, vu8 b, const void* table) { return u8_lookup(a, table); }

SIMD_INLINE void lut(struct map_types types, struct map_operands operands,
                     const struct lutra_kernel_params* params) {
  struct byte_table table;
  byte_table_load(&table, params->table);
  map_narrow_in_context(types, (struct narrow_lanes){.bytes = lut_lanes}, operands, &table);
}

SIMD_INLINE vu8 affine_codes(vu8 x, bool bends, const struct lutra_kernel_params* params) {
  const vu8 y =
      u8_affine(x ^ params->affine.input_flip, params->affine.origin, params->affine.prescale,
                params->affine.multipliers, bends, params->affine.offset);
  const bool is_limited = params->affine.max - params->affine.min != 255;
  return (rarely(is_limited) ? u8_min(u8_max(y, u8(params->affine.min)), u8(params->affine.max))
                             : y) ^
         params->affine.output_flip;
}

SIMD_INLINE vu8 affine(vu8 x, const struct lutra_kernel_params* params) {
  return affine_codes(x, false, params);
}

SIMD_INLINE vu8 affine_bent(vu8 x, const struct lutra_kernel_params* params) {
  return affine_codes(x, true, params);
}
