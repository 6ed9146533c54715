// The macros that generated sources define map kernels with: see microkernels/rows.bzl.
#pragma once

#include "microkernels/loops/map32.h"
#include "microkernels/loops/map_block.h"
#include "microkernels/loops/map_narrow.h"

// The values that a row's function can take. An operand is a vector of unsigned lanes, or in the
// block loop a pointer to its elements.
#define TAKE_a a
#define TAKE_b b
#define TAKE_c c
#define TAKE_signed_a ((vi32)a)
#define TAKE_signed_b ((vi32)b)
#define TAKE_signed_c ((vi32)c)
#define TAKE_float_a f32_from_bits(a)
#define TAKE_float_b f32_from_bits(b)
#define TAKE_float_c f32_from_bits(c)
// A code's real value.
#define TAKE_real_a dequantize(a, &params->a)
#define TAKE_real_b dequantize(b, &params->b)
// In the block loop, the vectors to leave the result in.
#define TAKE_y y
// The datatypes of a and of y, and of all the operands.
#define TAKE_type types.a
#define TAKE_y_type types.y
#define TAKE_types types
#define TAKE_params params
#define TAKE_factor f32(params->factor)
// A row can also take "operation", which is its own enumerator.

SIMD_INLINE vu32 i32_bits(vi32 x) { return (vu32)x; }
SIMD_INLINE vu32 u32_bits(vu32 x) { return x; }
#define BITS_OF_LANES(x) _Generic((x), vf32 : f32_bits, vi32 : i32_bits, vu32 : u32_bits)(x)

// For each loop: how it calls a row's function, and the kernel that it makes of such calls.

#define CALL_32(name, kernel_types, call)                                                   \
  SIMD_INLINE vu32 name(vu32 a, vu32 b, vu32 c, const struct lutra_kernel_params* params) { \
    const struct map_types types = kernel_types;                                            \
    return (void)types, BITS_OF_LANES(call);                                                \
  }

#define CALL_NARROW(vector, name, kernel_types, call)                \
  SIMD_INLINE vector name(vector a, vector b, const void* context) { \
    const struct lutra_kernel_params* params = context;              \
    const struct map_types types = kernel_types;                     \
    return (void)params, (void)types, (vector)(call);                \
  }

#define CALL_16(...) CALL_NARROW(vu16, __VA_ARGS__)
#define CALL_8(...) CALL_NARROW(vu8, __VA_ARGS__)

#define CALL_block(name, kernel_types, call)                                   \
  SIMD_INLINE void name(const char* a, const char* b, const char* c, vu32 y[], \
                        const struct lutra_kernel_params* params) {            \
    const struct map_types types = kernel_types;                               \
    (void)types, call;                                                         \
  }

#define MAP_KERNEL(name, loop, ...)                                                    \
  static void name(size_t count, const void* a, const void* b, const void* c, void* y, \
                   const struct lutra_kernel_params* restrict params,                  \
                   const struct lutra_rows* rows) {                                    \
    loop(__VA_ARGS__, (struct map_operands){count, a, b, c, y, rows}, params);         \
  }

#define LOOP_32(name, types, ...) MAP_KERNEL(name, map32, types, (struct lanes32){__VA_ARGS__})
#define LOOP_16(name, types, any) \
  MAP_KERNEL(name, map_narrow, types, (struct narrow_lanes){.halves = (any)})
#define LOOP_8(name, types, any) \
  MAP_KERNEL(name, map_narrow, types, (struct narrow_lanes){.bytes = (any)})
#define LOOP_block(name, types, any) MAP_KERNEL(name, map_block, types, any)

// For a map kernel that brings its own loop.
#define WITH_TYPES_lutra_map_fn(name, function, types) MAP_KERNEL(name, function, types)
