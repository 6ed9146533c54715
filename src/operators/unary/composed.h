// A unary operator without a kernel of its own is composed of up to three others: a convert to
// fp32, the fp32 operator, and a convert back. microkernels/convert/composed.h runs them.
#pragma once

#include "src/core/datatype.h"
#include "src/core/target.h"
#include "src/engine/program.h"
#include "src/operators/elementwise/convert_flags.h"
#include "src/operators/elementwise/framework.h"
#include "src/operators/unary/arguments.h"

// Whether the operator must be composed. Some datatypes have kernels only to and from fp32, and
// TVM's and TFLite's quantize have kernels only from fp32.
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

// Fills in the parts of a step that has the composed kernel and checked quantizations. `parameters`
// are the operator's, such as clamp's bounds. A convert that needs one part gets just that kernel.
void lutra_compose(struct lutra_step* step, const struct lutra_target* target,
                   const struct lutra_unary* unary, const float parameters[2]);
