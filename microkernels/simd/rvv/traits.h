// RISC-V's V extension. A vector is a pair of registers, which have at least 128 bits each. Every
// instruction is told to work on 256 bits, so the same code is right at any length of register.
//
// 16 bytes would not do: the ABI passes those as an integer, and clang then does some of their work
// in scalar registers, even in a function that it inlines.
#pragma once

#define SIMD_BYTES 32
