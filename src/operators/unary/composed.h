// The unary operators that go through fp32, as kernels that others have: see convert/composed.h.
#pragma once

#include "src/core/datatype.h"
#include "src/operators/elementwise/convert_flags.h"
#include "src/operators/elementwise/framework.h"
#include "src/operators/unary/unary_step.h"

// Whether one of the datatypes has no kernel but to and from fp32. TVM's and TFLite's quantize have
// none but from it either.
static inline bool goes_through_fp32(const struct lutra_unary* unary) {
  const uint32_t types =
      DATATYPE(qint16) | (lutra_only_converted_types & ~(DATATYPE(qint4) | DATATYPE(quint4)));
  if (is_in_set(unary->input_datatype, types) || is_in_set(unary->output_datatype, types))
    return true;
  return unary->type == lutra_unary_convert &&
         computes_in_integers(arithmetic_flag(unary->flags)) &&
         is_in_set(unary->input_datatype, DATATYPE(fp16) | DATATYPE(bf16)) &&
         is_quantized(unary->output_datatype);
}

// NULL if the operator does not take those datatypes.
const struct lutra_kernel* lutra_find_composed(const struct lutra_target* target,
                                               const struct lutra_unary* unary);

// The step has that kernel, and checked quantizations. `parameters` are the operator's two.
void lutra_compose(struct lutra_step* step, const struct lutra_target* target,
                   const struct lutra_unary* unary, const float parameters[2]);
