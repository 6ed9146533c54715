// What a topic's probes are written with. They are compiled once for each ISA, as kernels are.
#pragma once

#include "microkernels/simd/simd.h"
#include "test/simd/call.h"

// Followed by the body of a simd_probe_fn. The constructor also runs on a CPU that lacks the ISA,
// so it does no more than pass constants.
#define PROBE(primitive)                                                                \
  static simd_probe_fn probe_##primitive;                                               \
  __attribute__((constructor)) static void add_##primitive(void) {                      \
    simd_add_probe(SIMD_QUOTE_EXPANDED(PROBED_ISA), #primitive, SIMD_LANES, SIMD_BLOCK, \
                   SIMD_SEGMENT, SIMD_HAS_FLOAT, probe_##primitive);                    \
  }                                                                                     \
  static void probe_##primitive(const void* const x[], void* y, const int32_t n[])

// The i-th value of that type at an address, by no primitive.
#define GET(type, address, i)                                            \
  ({                                                                     \
    type got;                                                            \
    memcpy(&got, (const char*)(address) + (i) * sizeof got, sizeof got); \
    got;                                                                 \
  })

#define PUT(address, i, value)                                     \
  ({                                                               \
    const __auto_type put = (value);                               \
    memcpy((char*)(address) + (i) * sizeof put, &put, sizeof put); \
  })

// A probe for Lanewise: the expression on each vector of one block, whose lanes have `bits` bits.
#define LANEWISE(primitive, bits, expression)                                       \
  PROBE(primitive) {                                                                \
    for (size_t i = 0; i < (size_t)SIMD_BLOCK * (bits) / 8 / sizeof(vu##bits); i++) \
      PUT(y, i, expression);                                                        \
  }

// The operands within LANEWISE.
#define A(type) GET(type, x[0], i)
#define B(type) GET(type, x[1], i)
#define C(type) GET(type, x[2], i)
#define D(type) GET(type, x[3], i)

// A probe that runs the statement on `v`, a copy of so many vectors of x[0], and gives that back.
#define IN_PLACE(primitive, type, vectors, ...) \
  PROBE(primitive) {                            \
    type v[vectors];                            \
    memcpy(v, x[0], sizeof v);                  \
    __VA_ARGS__;                                \
    memcpy(y, v, sizeof v);                     \
  }

// A mask comes in as the lanes that are negative, and goes out as 1 or 0.
SIMD_INLINE vmask to_mask(vi32 lanes) { return i32_less(lanes, i32(0)); }
SIMD_INLINE vu32 from_mask(vmask mask) { return u32_select(mask, u32(1), u32(0)); }
