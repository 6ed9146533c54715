// The rules for an elementwise operator's types, which hold both alone and in a fused function.
#pragma once

#include "numbers.h"

namespace lutra {

// What a caller asks for, apart from the operands.
struct UnaryOperation {
  lutra_unary_operator op;
  lutra_unary_params params = {};
  uint32_t flags = 0;
  Wanted wanted = {};
};

struct BinaryOperation {
  lutra_binary_operator op;
  uint32_t flags = 0;
  // The caller asks for C's division of integers.
  bool truncates = false;
  // One operand was given as a number.
  bool has_number = false;
  Wanted wanted = {};
};

// One of the library's steps, whose operands Graph::append fills in.
struct Step {
  lutra_fused_step description;
  Type result;
};

Step unary_step(const UnaryOperation& operation, const Type& x);
Step binary_step(const BinaryOperation& operation, const Type& a, const Type& b);
Step select_step(const Type& condition, const Type& a, const Type& b);
Step constant_step(const Type& type);

// For an operator that computes new codes, and so cannot guess their scale.
void require_result_quantization(const Type& result);

// How the operator uses a number that is given as a, or as b.
NumberUse number_use(lutra_binary_operator op, bool is_b);

}  // namespace lutra
