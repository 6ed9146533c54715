// Hexagon's HVX, v68 with 128-byte vectors, in integer instructions alone.
#pragma once

#define SIMD_BYTES 128
#define SIMD_HAS_FLOAT 0
#define SIMD_REGISTERS 32
#define SIMD_HAS_SMALL_STACK 1
#define SIMD_HAS_SLOW_MEMCPY 1
