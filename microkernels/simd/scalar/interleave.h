#pragma once

SIMD_INLINE void u8_zip(vu8* a, vu8* b) {}
SIMD_INLINE void f32_split_pairs(vf32* low, vf32* high) {}
SIMD_INLINE void f32_join_pairs(vf32* firsts, vf32* seconds) {}
SIMD_INLINE vf32 f32_in_pair_order(vf32 x) { return x; }
