// The unary operators that go through fp32, as kernels that others have: see convert/composed.h.
#pragma once

#include "src/core/datatype.h"
#include "src/operators/unary/unary_step.h"

// Whether one of the datatypes has no kernel but to and from fp32.
static inline bool goes_through_fp32(const struct lutra_unary* unary) {
  const uint32_t types =
      DATATYPE(qint16) | (lutra_only_converted_types & ~(DATATYPE(qint4) | DATATYPE(quint4)));
  return is_in_set(unary->input_datatype, types) || is_in_set(unary->output_datatype, types);
}

// NULL if the operator does not take those datatypes.
const struct lutra_kernel* lutra_find_composed(const struct lutra_target* target,
                                               const struct lutra_unary* unary);

// The step has that kernel, and checked quantizations. `parameters` are the operator's two.
void lutra_compose(struct lutra_step* step, const struct lutra_target* target,
                   const struct lutra_unary* unary, const float parameters[2]);
