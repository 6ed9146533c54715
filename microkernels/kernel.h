// What every kernel looks like to its callers. Kernels keep no state, cannot fail, touch only the
// elements that they are given, and expect the default floating-point environment.
#pragma once

#include "include/lutra.h"
#include "microkernels/common.h"
#include "microkernels/isas.h"

// Public datatypes stay below this, as each has a bit in a set of 32. A packed key has room for 64.
enum { lutra_public_datatype_limit = 32 };

// The datatypes that only kernels have. The first five are elements of which only the size matters,
// and the last is fp4_e2m1 with a byte for each element.
#define lutra_datatype_bits4 ((enum lutra_datatype)32)
#define lutra_datatype_bits8 ((enum lutra_datatype)33)
#define lutra_datatype_bits16 ((enum lutra_datatype)34)
#define lutra_datatype_bits32 ((enum lutra_datatype)35)
#define lutra_datatype_bits64 ((enum lutra_datatype)36)
#define lutra_datatype_fp4_bytes ((enum lutra_datatype)37)

// What a kernel is found by, within its family. Whatever a kernel lacks is 0.
struct lutra_kernel_key {
  // What it computes, and in which of several ways: enumerators of the family's kernels.h.
  uint8_t operation, variant;
  // The datatypes of up to three inputs, and of the output.
  uint8_t a, b, c, y;
};

// All of a key but the operation, as a number to switch on.
#define LUTRA_PACKED_KEY(variant, a, b, c, y) \
  ((uint32_t)(variant) << 24 | (uint32_t)(a) << 18 | (b) << 12 | (c) << 6 | (y))

struct lutra_kernel {
  // To be cast to the type that the family's kernels.h gives for the operation.
  void (*function)(void);
  const char* name;
  struct lutra_kernel_key key;
  // How many 32-bit lanes its vectors have.
  uint8_t lanes;
  // For a map kernel, a lutra_reads of loops/map_kernel.h. 0 for any other.
  uint8_t reads;
  // The time for an element beyond moving it, roughly, where copying a byte takes 1.
  uint16_t cost;
  lutra_features needs;
  // What it computes at a time, if its row says.
  struct {
    uint16_t rows, columns, depth;
  } tile;
};

// The versions of one row that this build has, the fastest first. The last is scalar.
typedef const struct lutra_kernel* const* lutra_kernel_versions;

static inline bool has_features(lutra_features features, lutra_features needed) {
  return (needed & ~features) == 0;
}

static inline const struct lutra_kernel* best_version(lutra_kernel_versions versions,
                                                      lutra_features features) {
  while (!has_features(features, (*versions)->needs)) versions++;
  return *versions;
}

// A family's kernels. Its generated registry.h declares this, and
// find_<family>_kernel(features, key), which gives NULL where there is no such kernel.
struct lutra_registry {
  const char* name;
  size_t count;
  const lutra_kernel_versions* rows;
};

// For a kernel's definition: the function, which has to be of that type.
#define AS_KERNEL_FUNCTION(type, function) \
  ((void (*)(void)) _Generic(function, type * : (function)))
