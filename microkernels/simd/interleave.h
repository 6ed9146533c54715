// The primitives that rearrange a vector's bytes, on the vector ISAs. A segment is the part of a
// vector within which that is cheap: 16 bytes, or on HVX the whole vector.
#pragma once

#include "microkernels/simd/simd.h"

// segments_load(address, stride): segment i comes from address + i * stride.
// segment_store(address, x, i): stores segment i alone. i is a constant.
// segments_zip(&a, &b, size): in each segment, takes pieces of `size` bytes from a and b in turn.
//   a gets the first half of the result, and b the second. size is a power of two below the
//   segment's, and a constant except on HVX.
// segments_shuffle(x, index): each byte is the one of its segment of x that `index` names, or 0
//   where the index is no_byte.
enum { no_byte = 0x80 };

#if SIMD_LANES > 1 && defined(__x86_64__)

#define SIMD_SEGMENT 16

#if SIMD_BYTES == 32

SIMD_INLINE vu8 segments_load(const char* address, ptrdiff_t stride) {
  return (vu8)_mm256_inserti128_si256(_mm256_castsi128_si256(_mm_loadu_si128((const void*)address)),
                                      _mm_loadu_si128((const void*)(address + stride)), 1);
}

SIMD_INLINE void segment_store(char* address, vu8 x, size_t segment) {
  _mm_storeu_si128((void*)address, segment == 0 ? _mm256_castsi256_si128((vint)x)
                                                : _mm256_extracti128_si256((vint)x, 1));
}

#else

// A masked broadcast from memory leaves the shuffle port free.
SIMD_INLINE vu8 segments_load(const char* address, ptrdiff_t stride) {
  vint x = x86_broadcast16(address);
  SIMD_UNROLLED
  for (int i = 1; i < 4; i++) {
    x = _mm512_mask_broadcast_i32x4(x, (__mmask16)(15 << 4 * i),
                                    _mm_loadu_si128((const void*)(address + i * stride)));
  }
  return (vu8)x;
}

SIMD_INLINE void segment_store(char* address, vu8 x, size_t segment) {
  _mm_storeu_si128((void*)address, segment == 0   ? _mm512_castsi512_si128((vint)x)
                                   : segment == 1 ? _mm512_extracti32x4_epi32((vint)x, 1)
                                   : segment == 2 ? _mm512_extracti32x4_epi32((vint)x, 2)
                                                  : _mm512_extracti32x4_epi32((vint)x, 3));
}

#endif

SIMD_INLINE void segments_zip(vu8* a, vu8* b, size_t size) {
  const vint x = (vint)*a, y = (vint)*b;
  if (size == 1) *a = (vu8)X86(unpacklo_epi8)(x, y), *b = (vu8)X86(unpackhi_epi8)(x, y);
  if (size == 2) *a = (vu8)X86(unpacklo_epi16)(x, y), *b = (vu8)X86(unpackhi_epi16)(x, y);
  if (size == 4) *a = (vu8)X86(unpacklo_epi32)(x, y), *b = (vu8)X86(unpackhi_epi32)(x, y);
  if (size == 8) *a = (vu8)X86(unpacklo_epi64)(x, y), *b = (vu8)X86(unpackhi_epi64)(x, y);
}

SIMD_INLINE vu8 segments_shuffle(vu8 x, vu8 index) {
  return (vu8)X86(shuffle_epi8)((vint)x, (vint)index);
}

#elif SIMD_LANES > 1

#define SIMD_SEGMENT SIMD_BYTES

SIMD_INLINE vu8 segments_load(const char* address, ptrdiff_t stride) { return u8_load(address); }
SIMD_INLINE void segment_store(char* address, vu8 x, size_t segment) { u8_store(address, x); }

#ifdef __hexagon__

SIMD_INLINE void segments_zip(vu8* a, vu8* b, size_t size) {
  const HVX_VectorPair zipped = Q6_W_vshuff_VVR((vint)*b, (vint)*a, -(int)size);
  *a = (vu8)Q6_V_lo_W(zipped);
  *b = (vu8)Q6_V_hi_W(zipped);
}

// Each lookup serves the indices of one quarter, as in u8_lookup.
SIMD_INLINE vu8 segments_shuffle(vu8 x, vu8 index) {
  const vint entries = Q6_Vb_vshuff_Vb((vint)x);
  vint y = Q6_Vb_vlut32_VbVbR((vint)index, entries, 0);
  SIMD_UNROLLED
  for (int i = 1; i < 4; i++) y = Q6_Vb_vlut32or_VbVbVbR(y, (vint)index, entries, i);
  return (vu8)y;
}

// Stores the `size` bytes of x from byte `first` on; size is not 0. Masked stores are aligned, so
// this takes one or two.
SIMD_INLINE void u8_store_piece(char* address, vu8 x, size_t first, size_t size) {
  const size_t start = (uintptr_t)address % SIMD_BYTES;
  const vint placed = Q6_V_vror_VR((vint)x, (int)(first - start));
  const HVX_VectorPred before = Q6_Q_vsetq_R((int)start), upto = Q6_Q_vsetq2_R((int)(start + size));
  vint* vector = (vint*)(address - start);
  if (start + size <= SIMD_BYTES) {
    Q6_vmem_QRIV(Q6_Q_and_QQn(upto, before), vector, placed);
  } else {
    Q6_vmem_QnRIV(before, vector, placed);
    Q6_vmem_QRIV(upto, vector + 1, placed);
  }
}

#else

SIMD_INLINE void segments_zip(vu8* a, vu8* b, size_t size) {
  const vu8 x = *a, y = *b;
  const uint64x2_t x64 = (uint64x2_t)x, y64 = (uint64x2_t)y;
  if (size == 1) *a = vzip1q_u8(x, y), *b = vzip2q_u8(x, y);
  if (size == 2) *a = (vu8)vzip1q_u16((vu16)x, (vu16)y), *b = (vu8)vzip2q_u16((vu16)x, (vu16)y);
  if (size == 4) *a = (vu8)vzip1q_u32((vu32)x, (vu32)y), *b = (vu8)vzip2q_u32((vu32)x, (vu32)y);
  if (size == 8) *a = (vu8)vzip1q_u64(x64, y64), *b = (vu8)vzip2q_u64(x64, y64);
}

SIMD_INLINE vu8 segments_shuffle(vu8 x, vu8 index) { return vqtbl1q_u8(x, index); }

#endif
#endif

#if SIMD_LANES > 1

#define SIMD_SEGMENTS (SIMD_BYTES / SIMD_SEGMENT)

// The most vectors that zip_all takes.
enum { most_zipped = 16 };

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

#endif
