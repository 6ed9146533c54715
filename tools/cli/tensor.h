// A dense tensor in C order.
#pragma once

#include <stdbool.h>

#include "lutra.h"

// NumPy's own limit.
enum { tensor_max_rank = 64 };

struct tensor {
  enum lutra_datatype datatype;
  size_t rank;
  size_t shape[tensor_max_rank];
  // From malloc.
  void* data;
};

static inline size_t tensor_elements(const struct tensor* tensor) {
  size_t elements = 1;
  for (size_t i = 0; i < tensor->rank; i++) elements *= tensor->shape[i];
  return elements;
}

static inline struct lutra_layout tensor_layout(const struct tensor* tensor) {
  return (struct lutra_layout){tensor->rank, tensor->shape, NULL};
}

static inline bool is_code_datatype(enum lutra_datatype datatype) {
  return lutra_datatype_name(datatype)[0] == 'q';
}

static inline bool is_wide_float(enum lutra_datatype datatype) {
  return datatype == lutra_datatype_fp32 || datatype == lutra_datatype_fp16 ||
         datatype == lutra_datatype_bf16;
}

static inline bool is_small_float(enum lutra_datatype datatype) {
  return datatype == lutra_datatype_fp8_e4m3 || datatype == lutra_datatype_fp8_e5m2 ||
         datatype == lutra_datatype_fp4_e2m1;
}

// An element of 4 bits has a byte to itself, as in a file, but the library takes two in each.
// These go from the one form to the other in place, and leave any other datatype as it is.
void pack_elements(const struct tensor* tensor);
void unpack_elements(const struct tensor* tensor);

// Both die if the size overflows.
size_t tensor_size(const struct tensor* tensor);
struct tensor tensor_allocate(enum lutra_datatype datatype, size_t rank, const size_t* shape);
