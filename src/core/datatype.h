// Sets of datatypes, and the check that an argument is in one. The facts about each datatype are in
// microkernels/datatypes.h.
#pragma once

#include "microkernels/datatypes.h"
#include "src/core/error.h"
#include "src/core/list.h"

// A set has this bit for each of its members, which are named without their prefix.
#define DATATYPE(name) (1 << lutra_datatype_##name)

enum {
  // fp64 is only for indices, for moving, and as the input of a convert.
  lutra_floats = DATATYPE(fp32) | DATATYPE(fp16) | DATATYPE(bf16),
  lutra_byte_codes = DATATYPE(qint8) | DATATYPE(quint8),
  lutra_integers = DATATYPE(int32) | DATATYPE(int64),
  lutra_4_bit_types = DATATYPE(qint4) | DATATYPE(quint4) | DATATYPE(fp4_e2m1),
  lutra_only_converted_types =
      DATATYPE(qint32) | DATATYPE(fp8_e4m3) | DATATYPE(fp8_e5m2) | lutra_4_bit_types,
  lutra_scaled_types = lutra_byte_codes | DATATYPE(qint16) | lutra_only_converted_types,
  // What the elementwise operators compute with.
  lutra_element_types =
      lutra_floats | lutra_integers | lutra_byte_codes | DATATYPE(qint16) | DATATYPE(bool),
  lutra_convertible_types = lutra_element_types | lutra_only_converted_types,
  lutra_fusable_types = lutra_convertible_types & ~lutra_4_bit_types,
  lutra_movable_types = lutra_fusable_types | DATATYPE(fp64),
};

// The datatype may be any number.
static inline bool is_in_set(enum lutra_datatype datatype, uint32_t set) {
  return (uint32_t)datatype < lutra_public_datatype_limit && (set >> datatype & 1) != 0;
}

struct lutra_list lutra_list_datatypes(uint32_t set);

// As invalid if there is no such datatype, and otherwise as unsupported.
__attribute__((cold)) enum lutra_status lutra_refuse_datatype(const char* name,
                                                              enum lutra_datatype datatype,
                                                              uint32_t set);

// `name` is the argument's.
static inline enum lutra_status check_datatype(const char* name, enum lutra_datatype datatype,
                                               uint32_t set) {
  if (is_in_set(datatype, set)) return lutra_status_success;
  // Spelled out, so that the compiler and the analyzers see that it fails.
  return lutra_refuse_datatype(name, datatype, set) == lutra_status_invalid_parameter
             ? lutra_status_invalid_parameter
             : lutra_status_unsupported_parameter;
}
