// The convert kernels, for a target. Each is NULL where there is none.
#pragma once

#include "microkernels/convert/registry.h"
#include "microkernels/datatypes.h"
#include "src/core/target.h"

// The variant is 0, or a lutra_rounding for a float that goes to a code or an integer.
static inline const struct lutra_kernel* convert_kernel(const struct lutra_target* target,
                                                        enum lutra_datatype input,
                                                        enum lutra_datatype output, int variant) {
  return find_convert_kernel(
      target->features,
      (struct lutra_kernel_key){
          .operation = lutra_convert_per_tensor, .variant = variant, .a = input, .y = output});
}

// For lutra_convert_scaled and lutra_convert_by_inverse. One of the datatypes is fp32.
static inline const struct lutra_kernel* scaled_kernel(const struct lutra_target* target,
                                                       enum lutra_convert_operation operation,
                                                       enum lutra_datatype input,
                                                       enum lutra_datatype output) {
  const enum lutra_datatype scaled = input == lutra_datatype_fp32 ? output : input;
  return find_convert_kernel(
      target->features,
      (struct lutra_kernel_key){.operation = operation,
                                .a = input,
                                .b = lutra_datatype_fp32,
                                .c = is_quantized(scaled) ? scaled : lutra_datatype_invalid,
                                .y = output});
}

static inline const struct lutra_kernel* pack_kernel(const struct lutra_target* target,
                                                     enum lutra_datatype datatype) {
  if (bits_of(datatype) != 4) return NULL;
  return find_convert_kernel(target->features,
                             (struct lutra_kernel_key){.operation = lutra_convert_packing,
                                                       .a = lutra_datatype_bits8,
                                                       .y = lutra_datatype_bits4});
}

static inline const struct lutra_kernel* unpack_kernel(const struct lutra_target* target,
                                                       enum lutra_datatype datatype) {
  if (bits_of(datatype) != 4) return NULL;
  const enum lutra_datatype bytes =
      lowest_code(datatype) < 0 ? lutra_datatype_qint8 : lutra_datatype_quint8;
  return find_convert_kernel(
      target->features,
      (struct lutra_kernel_key){
          .operation = lutra_convert_packing, .a = lutra_datatype_bits4, .y = bytes});
}
