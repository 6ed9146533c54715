#pragma once

#define SIMD_NATIVE_SEGMENT_SHUFFLES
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

SIMD_INLINE vu8 u16_low_bytes(vu16 first, vu16 second) {
  return (vu8)Q6_Vb_vpacke_VhVh((vint)second, (vint)first);
}

// Masked stores are aligned, so this takes one or two.
#define SIMD_NATIVE_STORE_PIECE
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
