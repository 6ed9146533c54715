// Moves a block of any datatype between memory and 32-bit lanes. In the lanes, the float types are
// the bits of fp32 values, and the integer types are int32. bits16 is in the upper halves. A bool
// is loaded as its byte, and stored from a lane of all ones or all zeros. A small float is its
// byte.
#pragma once

#include "microkernels/datatypes.h"
#include "microkernels/simd/simd.h"

// Rounds to bf16 in the upper half. A NaN must have a clear lower half, as it does if it came from
// a bf16 operand.
SIMD_INLINE vu32 round_upper16(vu32 bits) { return bits + 0x7FFFu + ((bits >> 16) & 1u); }

SIMD_INLINE vu32 round_any_upper16(vu32 bits) {
  return u32_select(f32_is_nan(f32_from_bits(bits)), u32(0x7FC00000), round_upper16(bits));
}

// One vector of fp32, fp16 or bf16. A block of them takes fewer instructions on some ISAs.
SIMD_INLINE vf32 f32_load(enum lutra_datatype type, const void* address) {
  if (type == lutra_datatype_fp16) return f32_from_bits(u32_load_f16(address));
  return f32_from_bits(type == lutra_datatype_bf16 ? u32_load_upper16(address) : u32_load(address));
}

SIMD_INLINE void f32_store(enum lutra_datatype type, void* address, vf32 x) {
  if (type == lutra_datatype_fp16) u32_store_f16(address, f32_bits(x));
  if (type == lutra_datatype_bf16) u32_store_upper16(address, round_any_upper16(f32_bits(x)));
  if (type == lutra_datatype_fp32) u32_store(address, f32_bits(x));
}

SIMD_INLINE void block_load(enum lutra_datatype type, const void* address, vu32 x[]) {
  if (type == lutra_datatype_fp16) {
    block_load_f16(address, x);
  } else if (size_of(type) == 2) {
    block_load_upper16(address, x);
    SIMD_UNROLLED
    for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
      x[i] = is_quantized(type) ? (vu32)((vi32)x[i] >> 16) : x[i];
  } else if (type == lutra_datatype_qint8) {
    block_load_i8(address, x);
  } else if (size_of(type) == 1) {
    block_load_u8(address, x);
  } else {
    SIMD_UNROLLED
    for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) {
      x[i] = type == lutra_datatype_invalid ? u32(0) : u32_load((const vu32*)address + i);
    }
  }
}

SIMD_INLINE vu8 clamp_codes(vu8 x, const struct lutra_quantization_params* limits,
                            enum lutra_datatype type) {
  if (type == lutra_datatype_quint8) {
    return u8_min(u8_max(x, u8((uint8_t)limits->quant_min)), u8((uint8_t)limits->quant_max));
  }
  return (vu8)i8_min(i8_max((vi8)x, i8((int8_t)limits->quant_min)), i8((int8_t)limits->quant_max));
}

SIMD_INLINE vu8 clamp_codes_if_limited(vu8 x, const struct lutra_quantization_params* limits,
                                       enum lutra_datatype type) {
  return rarely(limits->quant_max - limits->quant_min != 255) ? clamp_codes(x, limits, type) : x;
}

SIMD_INLINE vu8 block_narrow(const vu32 steps[], const struct lutra_quantization_params* codes,
                             enum lutra_datatype type) {
  const int16_t offset = (int16_t)codes->zero_point;
  return type == lutra_datatype_qint8 ? (vu8)block_narrow_i8(steps, offset)
                                      : block_narrow_u8(steps, offset);
}

SIMD_INLINE vu32 bool_lanes(vmask is_true) { return u32_select(is_true, u32(UINT32_MAX), u32(0)); }

// Each byte as 0 or 1.
SIMD_INLINE vu8 truth_of(vu8 x) { return u8_min(x, u8(1)); }

// For a code of 8 or 16 bits the lanes count steps from the zero point, and are clamped to the
// limits.
SIMD_INLINE void block_store(enum lutra_datatype type, void* address, vu32 x[],
                             const struct lutra_quantization_params* codes) {
  if (type == lutra_datatype_fp16) {
    block_store_f16(address, x);
  } else if (type == lutra_datatype_bf16) {
    SIMD_UNROLLED
    for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) x[i] = round_any_upper16(x[i]);
    block_store_upper16(address, x);
  } else if (type == lutra_datatype_qint16) {
    const vi32 least = i32(codes->quant_min - codes->zero_point);
    const vi32 most = i32(codes->quant_max - codes->zero_point);
    SIMD_UNROLLED
    for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
      x[i] = (vu32)(i32_clamp((vi32)x[i], least, most) + codes->zero_point) << 16;
    block_store_upper16(address, x);
  } else if (is_small_float(type)) {
    u8_store(address, block_narrow_u8(x, 0));
  } else if (type == lutra_datatype_bool) {
    u8_store(address, (vu8)block_narrow_i8(x, 0) & 1);
  } else if (size_of(type) == 1) {
    u8_store(address, clamp_codes_if_limited(block_narrow(x, codes, type), codes, type));
  } else {
    SIMD_UNROLLED
    for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) u32_store((vu32*)address + i, x[i]);
  }
}

// block_store for an output, which may be streamed: see u32_put.
SIMD_INLINE void block_put(enum lutra_datatype type, char* address, vu32 x[],
                           const struct lutra_quantization_params* codes, bool streams) {
  if (!streams && size_of(type) != 4) {
    block_store(type, address, x, codes);
    return;
  }
#ifdef SIMD_HAS_F16_IN_HALF_VECTORS
  if (type == lutra_datatype_fp16) {
    SIMD_UNROLLED
    for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
      f32_stream_f16(address + i * sizeof(vu32) / 2, f32_from_bits(x[i]));
    return;
  }
#endif
  vu32 memory[SIMD_BLOCK_VECTORS];
  block_store(type, memory, x, codes);
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS * size_of(type) / 4; i++)
    u32_put(address + i * sizeof(vu32), memory[i], streams);
}

// A block of bf16 with its even and odd elements in separate vectors, which takes no shuffle. It
// serves where every operand is bf16, so that the order does not matter.
SIMD_INLINE void block_load_split(const void* address, vu32 x[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i + 1 < SIMD_BLOCK_VECTORS; i += 2) {
    const vu32 pairs = u32_load((const vu32*)address + i / 2);
    x[i] = pairs << 16;
    x[i + 1] = pairs & 0xFFFF0000u;
  }
}

SIMD_INLINE void block_store_split(void* address, const vu32 x[], bool streams) {
  SIMD_UNROLLED
  for (size_t i = 0; i + 1 < SIMD_BLOCK_VECTORS; i += 2) {
    const vu32 pairs = round_upper16(x[i]) >> 16 | (round_upper16(x[i + 1]) & 0xFFFF0000u);
    u32_put((vu32*)address + i / 2, pairs, streams);
  }
}

// Up to one vector of bytes.
SIMD_INLINE vu32 load_up_to(const void* address, size_t size) {
  if (SIMD_LANES > 1 && size < sizeof(vu32)) return (vu32)u8_load_partial(address, size);
  return u32_load(address);
}

SIMD_INLINE void store_up_to(void* address, vu32 x, size_t size) {
  if (SIMD_LANES > 1 && size < sizeof(vu32)) {
    u8_store_partial(address, (vu8)x, size);
  } else {
    u32_store(address, x);
  }
}

// Up to SIMD_LANES elements, as the start of a block. The compiler drops the rest of it.
SIMD_INLINE vu32 lanes_load(enum lutra_datatype type, const void* address, size_t count) {
  vu32 memory[SIMD_BLOCK_VECTORS], x[SIMD_BLOCK_VECTORS];
  if (SIMD_LANES > 1 && type != lutra_datatype_invalid) {
    const vu32 bytes = load_up_to(address, count * size_of(type));
    SIMD_UNROLLED
    for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) memory[i] = bytes;
    address = memory;
  }
  block_load(type, address, x);
  return x[0];
}

SIMD_INLINE void lanes_store(enum lutra_datatype type, void* address, vu32 lanes, size_t count,
                             const struct lutra_quantization_params* codes) {
#ifdef SIMD_HAS_F16_IN_HALF_VECTORS
  if (type == lutra_datatype_fp16) {
    store_up_to(address, f32_to_f16(f32_from_bits(lanes)), 2 * count);
    return;
  }
#endif
  vu32 memory[SIMD_BLOCK_VECTORS], x[SIMD_BLOCK_VECTORS];
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) x[i] = lanes;
  block_store(type, SIMD_LANES > 1 ? memory : address, x, codes);
  if (SIMD_LANES > 1) store_up_to(address, memory[0], count * size_of(type));
}

#if SIMD_LANES > 1
// A vector of copies of an element of 1, 2, 4 or 8 bytes.
SIMD_INLINE vu32 repeat_element(const char* element, size_t size) {
  if (size == 1) return (vu32)u8(*(const uint8_t*)element);
  if (size == 2) return (vu32)u16(*(const any16*)element);
  const any32* words = (const any32*)element;
  return size == 4 ? u32(words[0]) : (vu32)((vu64){0} + (words[0] | (uint64_t)words[1] << 32));
}
#endif
