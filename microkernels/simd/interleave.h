// The topic of rearranging elements. Most of it is for vector ISAs only. A segment is the part of a
// vector within which that is cheap: see SIMD_SEGMENT.
#pragma once

#include "microkernels/simd/simd.h"

#if __has_include(SIMD_ISA_FILE(interleave.h))
#include SIMD_ISA_FILE(interleave.h)
#endif

#if SIMD_LANES > 1

#define SIMD_SEGMENTS (SIMD_BYTES / SIMD_SEGMENT)

// An index for segments_shuffle, and the most vectors that zip_all takes.
enum { no_byte = 0x80, most_zipped = 16 };

#ifndef SIMD_NATIVE_SEGMENT_MOVES
// Segment i comes from address + i * stride.
SIMD_INLINE vu8 segments_load(const char* address, ptrdiff_t stride) {
  if (SIMD_SEGMENTS == 1) return u8_load(address);
  return BY_LANE(vu8,
                 address[(ptrdiff_t)(i / SIMD_SEGMENT) * stride + (ptrdiff_t)(i % SIMD_SEGMENT)]);
}

// Stores one segment, whose number is a constant.
SIMD_INLINE void segment_store(char* address, vu8 x, size_t segment) {
  if (SIMD_SEGMENTS == 1) u8_store(address, x);
  if (SIMD_SEGMENTS > 1) memcpy(address, (const char*)&x + segment * SIMD_SEGMENT, SIMD_SEGMENT);
}
#endif

#ifndef SIMD_NATIVE_SEGMENTS_DEAL
// Cuts x into pieces of 4 or 8 bytes, and hands them to the segments in turn, as one deals cards.
// Zipping within segments then gives a result that is in order across the whole vector.
SIMD_INLINE vu8 segments_deal(vu8 x, size_t size) {
  if (SIMD_SEGMENTS == 1) return x;
  return BY_LANE(vu8,
                 x[(i % SIMD_SEGMENT / size * SIMD_SEGMENTS + i / SIMD_SEGMENT) * size + i % size]);
}
#endif

#ifndef SIMD_NATIVE_SEGMENT_SHUFFLES
// In each segment, takes pieces of `size` bytes from *a and *b in turn. *a gets the first half of
// the result, and *b the second. size is a power of two below the segment's, and with 16-byte
// segments a constant.
SIMD_INLINE void segments_zip(vu8* a, vu8* b, size_t size) {
  const vu8 both[] = {*a, *b};
  SIMD_UNROLLED
  for (size_t half = 0; half < 2; half++) {
    *(half == 0 ? a : b) =
        BY_LANE(vu8, both[i / size % 2][i / SIMD_SEGMENT * SIMD_SEGMENT + half * SIMD_SEGMENT / 2 +
                                        i % SIMD_SEGMENT / (2 * size) * size + i % size]);
  }
}

// Each byte is the one of its segment of x that `index` names, or 0 where the index is no_byte.
SIMD_INLINE vu8 segments_shuffle(vu8 x, vu8 index) {
  return BY_LANE(vu8, index[i] == no_byte ? 0 : x[i / SIMD_SEGMENT * SIMD_SEGMENT + index[i]]);
}

// The low byte of each lane, in order.
SIMD_INLINE vu8 u16_low_bytes(vu16 first, vu16 second) {
  return BY_LANE(vu8, (i < SIMD_BYTES / 2 ? first : second)[i % (SIMD_BYTES / 2)]);
}
#endif

#ifndef SIMD_NATIVE_STORE_PIECE
// Stores the `size` bytes of x from byte `first` on. size is not 0.
SIMD_INLINE void u8_store_piece(char* address, vu8 x, size_t first, size_t size) {
  memcpy(address, (const char*)&x + first, size);
}
#endif

// Takes bytes from *a and *b in turn, across whole vectors. *a gets the first half of the result.
SIMD_INLINE void u8_zip(vu8* a, vu8* b) {
  *a = segments_deal(*a, 8);
  *b = segments_deal(*b, 8);
  segments_zip(a, b, 1);
}

// In each segment, takes pieces of `size` bytes from all of x in turn, and leaves the result in x,
// in order. count is a constant power of two, and count * size is at most a segment.
SIMD_INLINE void zip_all(vu8 x[], size_t count, size_t size) {
  SIMD_UNROLLED
  for (int stage = 0; stage < 4; stage++) {
    const size_t distance = (size_t)1 << stage;
    SIMD_UNROLLED
    for (size_t i = 0; i < count; i++) {
      if (distance < count && (i & distance) == 0)
        segments_zip(&x[i], &x[i + distance], size * distance);
    }
  }
  // The stages leave each vector where its number, with the bits reversed, says.
  SIMD_UNROLLED
  for (size_t i = 0; i < count; i++) {
    const size_t mirror = ((i & 1) << 3 | (i & 2) << 1 | (i & 4) >> 1 | i >> 3) * count / 16;
    const vu8 held = x[i];
    if (i < mirror) x[i] = x[mirror], x[mirror] = held;
  }
}

// Takes one number for each pair to the lane that f32_split_pairs gives that pair.
SIMD_INLINE vf32 f32_in_pair_order(vf32 x) {
  return f32_from_bits((vu32)segments_deal((vu8)f32_bits(x), 8));
}

#ifndef SIMD_NATIVE_PAIRS
// Turns two vectors of neighbouring pairs into a vector of their first members and one of their
// second. The pairs come in the order that is cheapest with segments.
SIMD_INLINE void f32_split_pairs(vf32* low, vf32* high) {
  vu32 even, odd;
  u32_unzip(f32_bits(*low), f32_bits(*high), &even, &odd);
  *low = f32_in_pair_order(f32_from_bits(even));
  *high = f32_in_pair_order(f32_from_bits(odd));
}

// Undoes f32_split_pairs.
SIMD_INLINE void f32_join_pairs(vf32* firsts, vf32* seconds) {
  vu8 a = (vu8)f32_bits(*firsts), b = (vu8)f32_bits(*seconds);
  segments_zip(&a, &b, 4);
  *firsts = f32_from_bits((vu32)a);
  *seconds = f32_from_bits((vu32)b);
}
#endif

#endif
