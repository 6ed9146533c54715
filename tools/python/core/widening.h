// Elementwise operations for which the library has no single step. Each converts its operands to
// int32 or float32, computes there, and converts back, all within one fused operator.
#pragma once

#include "graph.h"

namespace lutra {

bool needs_widening(const UnaryOperation& operation, const Type& x);
bool needs_widening(const BinaryOperation& operation, const Type& a, const Type& b);

// These append the one step or the several that the operation takes, and return its result.
uint32_t append(Graph& graph, const UnaryOperation& operation, uint32_t x);
uint32_t append(Graph& graph, const BinaryOperation& operation, uint32_t a, uint32_t b);

}  // namespace lutra
