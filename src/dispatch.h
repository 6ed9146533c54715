// Which ISAs this build and this CPU have, and the best kernel for each slot.
#pragma once

#include "microkernels/kernel.h"
#include "src/datatype.h"

struct lutra_isa_row {
  const char* name;
  // Up to one that has no name.
  const struct lutra_kernel* kernels;
  bool (*is_supported)(void);
};

// Each ISA needs those before it. The first is scalar, which has every kernel.
extern const struct lutra_isa_row lutra_isa_rows[];
extern const size_t lutra_isa_row_count;

// Fills lutra_best_kernels, once.
enum lutra_status lutra_dispatch(void);

extern union lutra_kernel_table lutra_best_kernels;

// From this many bytes in all its tensors, an operator writes past the caches. Set by dispatch.
extern size_t lutra_least_streamed_size;

static inline const struct lutra_kernels* best_kernels(void) { return &lutra_best_kernels.by_name; }

static inline const struct lutra_kernel* copy_kernel(size_t element_size) {
  return &best_kernels()->copy[element_size / 2];
}

// Not between 8-bit types, nor from a float type to one.
static inline const struct lutra_kernel* convert_kernel(enum lutra_datatype input,
                                                        enum lutra_datatype output) {
  return input == output ? copy_kernel(size_of(input)) : &best_kernels()->convert[input][output];
}

// For the kernels that read none.
extern const struct lutra_kernel_params lutra_no_params;
