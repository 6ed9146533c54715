// A probe is a C function around one primitive of one ISA, so that C++ can call it.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { simd_most_operands = 4 };

// `x` has the operands' addresses, `y` takes the result, and `n` has the arguments that are plain
// numbers.
typedef void simd_probe_fn(const void* const x[], void* y, const int32_t n[]);

void simd_add_probe(const char* isa, const char* primitive, size_t lanes, size_t block,
                    size_t segment, bool has_float, simd_probe_fn* probe);

#ifdef __cplusplus
}
#endif
