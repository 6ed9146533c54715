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
  return datatype == lutra_datatype_qint8 || datatype == lutra_datatype_quint8;
}

// Both die if the size overflows.
size_t tensor_size(const struct tensor* tensor);
struct tensor tensor_allocate(enum lutra_datatype datatype, size_t rank, const size_t* shape);
