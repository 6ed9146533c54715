// The rules for an elementwise operator's types, which hold both alone and in a fused function.
#pragma once

#include "type.h"

namespace lutra {

// It lacks the numbers of its operands.
struct Step {
  lutra_fused_step description;
  Type result;
};

Step unary_step(lutra_unary_operator op, const Type& x, const lutra_unary_params& params,
                uint32_t flags, const Wanted& wanted);

// `truncates` says that the caller wants divide as C has it for integers.
Step binary_step(lutra_binary_operator op, const Type& a, const Type& b, uint32_t flags,
                 bool truncates, const Wanted& wanted);

Step select_step(const Type& condition, const Type& a, const Type& b);

// For an operator that computes new codes, and so cannot guess their scale.
void require_result_quantization(const Type& result);

inline lutra_fused_input fused_input(const Type& type) { return {type.id(), type.params}; }

}  // namespace lutra
