// The one table of datatypes. A kernel asks about constants, so the compiler looks them up.
#pragma once

#include "microkernels/kernel.h"

enum lutra_kind {
  lutra_kind_none,
  lutra_kind_float,
  lutra_kind_integer,
  // A quantized value: an integer that stands for a real number, by a scale and a zero point.
  lutra_kind_code,
  lutra_kind_bool,
  // A float of up to 8 bits, which may have a scale.
  lutra_kind_small_float,
  // Only its size matters.
  lutra_kind_bits,
};

struct lutra_datatype_row {
  char name[12];
  uint8_t bits, kind;
  // Of a float of any size.
  uint8_t exponent_bits;
  // Of a code. For a small float, the second is the bits of the largest number.
  int32_t lowest, highest;
};

static const struct lutra_datatype_row lutra_datatypes[] = {
    [lutra_datatype_invalid] = {"invalid", 0, lutra_kind_none, 0, 0, 0},
    [lutra_datatype_fp32] = {"fp32", 32, lutra_kind_float, 8, 0, 0},
    [lutra_datatype_fp16] = {"fp16", 16, lutra_kind_float, 5, 0, 0},
    [lutra_datatype_bf16] = {"bf16", 16, lutra_kind_float, 8, 0, 0},
    [lutra_datatype_fp64] = {"fp64", 64, lutra_kind_float, 11, 0, 0},
    [lutra_datatype_int32] = {"int32", 32, lutra_kind_integer, 0, 0, 0},
    [lutra_datatype_int64] = {"int64", 64, lutra_kind_integer, 0, 0, 0},
    [lutra_datatype_qint8] = {"qint8", 8, lutra_kind_code, 0, -128, 127},
    [lutra_datatype_quint8] = {"quint8", 8, lutra_kind_code, 0, 0, 255},
    [lutra_datatype_qint16] = {"qint16", 16, lutra_kind_code, 0, INT16_MIN, INT16_MAX},
    [lutra_datatype_qint32] = {"qint32", 32, lutra_kind_code, 0, INT32_MIN, INT32_MAX},
    [lutra_datatype_qint4] = {"qint4", 4, lutra_kind_code, 0, -8, 7},
    [lutra_datatype_quint4] = {"quint4", 4, lutra_kind_code, 0, 0, 15},
    [lutra_datatype_fp8_e4m3] = {"fp8_e4m3", 8, lutra_kind_small_float, 4, 0, 0x7E},
    [lutra_datatype_fp8_e5m2] = {"fp8_e5m2", 8, lutra_kind_small_float, 5, 0, 0x7B},
    [lutra_datatype_fp4_e2m1] = {"fp4_e2m1", 4, lutra_kind_small_float, 2, 0, 7},
    [lutra_datatype_bool] = {"bool", 8, lutra_kind_bool, 0, 0, 0},
    [lutra_datatype_bits4] = {"bits4", 4, lutra_kind_bits, 0, 0, 0},
    [lutra_datatype_bits8] = {"bits8", 8, lutra_kind_bits, 0, 0, 0},
    [lutra_datatype_bits16] = {"bits16", 16, lutra_kind_bits, 0, 0, 0},
    [lutra_datatype_bits32] = {"bits32", 32, lutra_kind_bits, 0, 0, 0},
    [lutra_datatype_bits64] = {"bits64", 64, lutra_kind_bits, 0, 0, 0},
    [lutra_datatype_fp4_bytes] = {"fp4_bytes", 8, lutra_kind_small_float, 2, 0, 7},
};

// From here on, the datatype is one that has a row.

ALWAYS_INLINE size_t bits_of(enum lutra_datatype type) { return lutra_datatypes[type].bits; }

// For a datatype of whole bytes. It is 0 for lutra_datatype_invalid.
ALWAYS_INLINE size_t size_of(enum lutra_datatype type) { return bits_of(type) / 8; }

// Of adjacent elements. Two of 4 bits share a byte.
ALWAYS_INLINE size_t bytes_of(enum lutra_datatype type, size_t count) {
  return bits_of(type) == 4 ? count - count / 2 : count * size_of(type);
}

ALWAYS_INLINE bool is_float(enum lutra_datatype type) {
  return lutra_datatypes[type].kind == lutra_kind_float;
}

ALWAYS_INLINE bool is_integer(enum lutra_datatype type) {
  return lutra_datatypes[type].kind == lutra_kind_integer;
}

ALWAYS_INLINE bool is_quantized(enum lutra_datatype type) {
  return lutra_datatypes[type].kind == lutra_kind_code;
}

ALWAYS_INLINE bool is_small_float(enum lutra_datatype type) {
  return lutra_datatypes[type].kind == lutra_kind_small_float;
}

ALWAYS_INLINE bool takes_scale(enum lutra_datatype type) {
  return is_quantized(type) || is_small_float(type);
}

// What kernels take a datatype as, once each element has a byte or more to itself.
ALWAYS_INLINE enum lutra_datatype unpacked(enum lutra_datatype type) {
  if (bits_of(type) != 4) return type;
  if (is_small_float(type)) return lutra_datatype_fp4_bytes;
  return type == lutra_datatype_qint4 ? lutra_datatype_qint8 : lutra_datatype_quint8;
}

ALWAYS_INLINE int32_t lowest_code(enum lutra_datatype type) { return lutra_datatypes[type].lowest; }

ALWAYS_INLINE int32_t highest_code(enum lutra_datatype type) {
  return lutra_datatypes[type].highest;
}

// A float's infinity, moved to the top of 32 bits. 0 for any other kind.
ALWAYS_INLINE uint32_t infinity_in_top_bits(enum lutra_datatype type) {
  return INT32_MAX ^ INT32_MAX >> lutra_datatypes[type].exponent_bits;
}

// The datatype that kernels move elements of 1, 2, 4 or 8 bytes as.
ALWAYS_INLINE enum lutra_datatype bits_of_size(size_t size) {
  if (size <= 2) return size == 1 ? lutra_datatype_bits8 : lutra_datatype_bits16;
  return size == 4 ? lutra_datatype_bits32 : lutra_datatype_bits64;
}
