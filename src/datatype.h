// Facts about the datatypes.
#pragma once

#include <stdbool.h>

#include "include/lutra.h"

static inline bool is_quantized(enum lutra_datatype datatype) {
  return datatype == lutra_datatype_qint8 || datatype == lutra_datatype_quint8;
}

// Of a datatype that exists.
static inline size_t size_of(enum lutra_datatype datatype) {
  if (datatype >= lutra_datatype_int64) return 8;
  if (datatype == lutra_datatype_fp32 || datatype == lutra_datatype_int32) return 4;
  return is_quantized(datatype) ? 1 : datatype == lutra_datatype_invalid ? 0 : 2;
}

static inline int32_t lowest_code(enum lutra_datatype datatype) {
  return datatype == lutra_datatype_qint8 ? -128 : 0;
}

static inline int32_t highest_code(enum lutra_datatype datatype) {
  return lowest_code(datatype) + 255;
}

static inline int32_t code_of_byte(uint8_t byte, enum lutra_datatype datatype) {
  return byte > highest_code(datatype) ? byte - 256 : byte;
}
