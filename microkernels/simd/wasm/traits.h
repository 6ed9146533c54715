// WebAssembly's SIMD128, with or without relaxed SIMD. The engine assigns the registers, of which
// x86 has 16.
#pragma once

#define SIMD_BYTES 16
