// AArch64's NEON.
#pragma once

#define SIMD_BYTES 16
#define SIMD_REGISTERS 32
// An in-order core needs four vectors to hide their latency.
#define SIMD_NARROW_UNROLL 4
