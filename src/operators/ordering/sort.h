// The operator of sort, argsort and topk.
#pragma once

#include "src/core/operator.h"
#include "src/operators/ordering/ordering.h"

struct lutra_sort {
  struct lutra_operator base;
  struct lutra_ordering ordering;
  bool zero_k_is_empty;
};
