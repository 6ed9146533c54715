// What kernels may know about an ISA. Its own traits.h defines SIMD_BYTES, the size of a vector,
// and whichever of these defaults do not suit it. Apart from SIMD_HAS_FLOAT, they only affect speed
// and the use of the stack.
#pragma once

#include "microkernels/simd/base.h"

#include SIMD_ISA_FILE(traits.h)

// The 32-bit lanes in a vector. Scalar has 1, and a vector ISA 4, 8, 16 or 32.
#define SIMD_LANES (SIMD_BYTES / 4)

// A block is as many elements as one vector holds bytes, so it is whole vectors in every datatype.
#define SIMD_BLOCK_VECTORS (SIMD_LANES > 1 ? 4 : 1)
#define SIMD_BLOCK (SIMD_LANES > 1 ? SIMD_BYTES : 1)

// A segment is the part of a vector within which interleave.h rearranges bytes.
#define SIMD_SEGMENT (SIMD_BYTES > 64 ? SIMD_BYTES : 16)

// Whether C's operators work on vf32. Without it, primitives such as f32_add are computed in
// integers, and take about 50 instructions each.
#ifndef SIMD_HAS_FLOAT
#define SIMD_HAS_FLOAT 1
#endif

#ifndef SIMD_REGISTERS
#define SIMD_REGISTERS 16
#endif

// The vectors in one iteration of a loop over 8- or 16-bit elements.
#ifndef SIMD_NARROW_UNROLL
#define SIMD_NARROW_UNROLL 2
#endif

// The widest store that is quick at any alignment.
#ifndef SIMD_UNALIGNED_STORE_BYTES
#define SIMD_UNALIGNED_STORE_BYTES SIMD_BLOCK
#endif

// Whether to prefetch strided rows even if they are in L2.
#ifndef SIMD_PREFETCHES_FROM_L2
#define SIMD_PREFETCHES_FROM_L2 1
#endif

// Whether a vector is a whole cache line, so that loops gain most by going in the order of memory.
#ifndef SIMD_FILLS_CACHE_LINE
#define SIMD_FILLS_CACHE_LINE 0
#endif

// Whether tile/lines.h was measured to be faster than tile/squares.h. It takes 16-byte segments.
#ifndef SIMD_TRANSPOSES_BY_LINES
#define SIMD_TRANSPOSES_BY_LINES 0
#endif

// Whether threads may have as little as 16 kB of stack.
#ifndef SIMD_HAS_SMALL_STACK
#define SIMD_HAS_SMALL_STACK 0
#endif

// Whether the C library's memcpy uses no vectors.
#ifndef SIMD_HAS_SLOW_MEMCPY
#define SIMD_HAS_SLOW_MEMCPY 0
#endif

// Where f32_sqrt is slow, a polynomial can run beside it on other execution units. These then have
// a bit for each of eight vectors that f32_sqrt takes, for fp32 and for 16-bit results.
#ifndef SIMD_SQRT_SPLIT
#define SIMD_SQRT_SPLIT 0
#define SIMD_HALF_SQRT_SPLIT 0
#endif
