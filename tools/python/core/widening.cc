#include "widening.h"

namespace lutra {
namespace {

Type plain(lutra_datatype id) { return {datatype_of(id)}; }

uint32_t converted(Graph& graph, uint32_t x, const Type& type, uint32_t flags = 0) {
  if (graph.types[x].datatype == type.datatype) return x;
  const UnaryOperation convert = {lutra_unary_convert, {}, flags, {nb::none(), nb::none(), &type}};
  return graph.append(unary_step(convert, graph.types[x]), x);
}

uint32_t with_constant(Graph& graph, lutra_binary_operator op, uint32_t x, uint32_t constant) {
  return append(graph, {op}, x, graph.constant({plain(lutra_datatype_int32), constant}));
}

uint32_t bits_of(const Type& type) { return static_cast<uint32_t>(8 * type.datatype->size); }

// Clears the bits of an int32 that the narrow type lacks.
uint32_t low_bits(Graph& graph, uint32_t x, const Type& narrow) {
  return with_constant(graph, lutra_binary_bitwise_and, x, (1u << bits_of(narrow)) - 1);
}

// Brings an int32 into the narrow type's range as NumPy does. Convert would saturate.
uint32_t wrapped(Graph& graph, uint32_t x, const Type& narrow) {
  if (narrow.datatype->lowest == 0) return low_bits(graph, x, narrow);
  const uint32_t shift = graph.constant({plain(lutra_datatype_int32), 32 - bits_of(narrow)});
  return append(graph, {lutra_binary_shift_right_arithmetic},
                append(graph, {lutra_binary_shift_left}, x, shift), shift);
}

uint32_t convert_through_int32(Graph& graph, const UnaryOperation& operation, uint32_t x) {
  const Type y = result_type(graph.types[x].datatype, operation.wanted);
  const uint32_t truncate = graph.types[x].is(Kind::floating) ? LUTRA_FLAG_TRUNCATE : 0;
  const uint32_t wide =
      converted(graph, x, plain(lutra_datatype_int32), operation.flags & truncate);
  return converted(graph, wide, y, operation.flags & ~uint32_t{LUTRA_FLAG_TRUNCATE});
}

uint32_t unary_through_int32(Graph& graph, lutra_unary_operator op, uint32_t x) {
  const Type narrow = graph.types[x];
  uint32_t y = converted(graph, x, plain(lutra_datatype_int32));
  if (is_among(op, {lutra_unary_popcount, lutra_unary_count_leading_zeros}))
    y = low_bits(graph, y, narrow);
  y = append(graph, {op}, y);
  if (op == lutra_unary_count_leading_zeros)
    y = with_constant(graph, lutra_binary_subtract, y, 32 - bits_of(narrow));
  if (is_among(op, {lutra_unary_abs, lutra_unary_bitwise_not})) y = wrapped(graph, y, narrow);
  return converted(graph, y, narrow);
}

uint32_t binary_through_int32(Graph& graph, const BinaryOperation& operation, uint32_t a,
                              uint32_t b) {
  const lutra_binary_operator op = operation.op;
  const Type narrow = graph.types[a];
  a = converted(graph, a, plain(lutra_datatype_int32));
  b = converted(graph, b, plain(lutra_datatype_int32));
  if (op == lutra_binary_shift_right_logical) a = low_bits(graph, a, narrow);
  uint32_t y = append(graph, {op, 0, operation.truncates}, a, b);
  // The quotients are here for -128 / -1.
  if (is_among(op, {lutra_binary_shift_left, lutra_binary_shift_right_logical, lutra_binary_divide,
                    lutra_binary_floor_divide}))
    y = wrapped(graph, y, narrow);
  return converted(graph, y, narrow);
}

uint32_t binary_through_fp32(Graph& graph, const BinaryOperation& operation, uint32_t a,
                             uint32_t b) {
  const Type wide = plain(lutra_datatype_fp32);
  const Type narrow = graph.types[graph.types[a].id() == lutra_datatype_fp32 ? b : a];
  a = converted(graph, a, wide);
  b = converted(graph, b, wide);
  return converted(graph, append(graph, operation, a, b), narrow);
}

}  // namespace

bool needs_widening(const UnaryOperation& operation, const Type& x) {
  if (operation.op != lutra_unary_convert) {
    return x.is_small_integer() && operation.wanted.quantization.is_none() &&
           is_among(operation.op, {lutra_unary_abs, lutra_unary_sign, lutra_unary_bankers_rounding,
                                   lutra_unary_ceiling, lutra_unary_floor, lutra_unary_truncate,
                                   lutra_unary_bitwise_not, lutra_unary_popcount,
                                   lutra_unary_count_leading_zeros});
  }
  // To the library a small integer is a code, which it neither truncates to nor pairs with int64.
  const Type y = result_type(x.datatype, operation.wanted);
  const auto is_plain = [](const Type& type) {
    return !type.is_quantized() && !type.datatype->is_packed();
  };
  return (x.is_small_integer() || y.is_small_integer()) && is_plain(x) && is_plain(y) &&
         ((operation.flags & LUTRA_FLAG_TRUNCATE) != 0 ||
          is_among(lutra_datatype_int64, {x.id(), y.id()}));
}

bool needs_widening(const BinaryOperation& operation, const Type& a, const Type& b) {
  // to_operand gives a number another datatype than the array's only to keep it in float32.
  if (a.datatype != b.datatype) return operation.has_number;
  return a.is_small_integer() && b.is_small_integer() && operation.wanted.quantization.is_none() &&
         is_among(operation.op,
                  {lutra_binary_bitwise_and, lutra_binary_bitwise_or, lutra_binary_bitwise_xor,
                   lutra_binary_shift_left, lutra_binary_shift_right_logical,
                   lutra_binary_shift_right_arithmetic, lutra_binary_divide,
                   lutra_binary_floor_divide, lutra_binary_modulus, lutra_binary_remainder});
}

uint32_t append(Graph& graph, const UnaryOperation& operation, uint32_t x) {
  if (!needs_widening(operation, graph.types[x]))
    return graph.append(unary_step(operation, graph.types[x]), x);
  return operation.op == lutra_unary_convert ? convert_through_int32(graph, operation, x)
                                             : unary_through_int32(graph, operation.op, x);
}

uint32_t append(Graph& graph, const BinaryOperation& operation, uint32_t a, uint32_t b) {
  if (!needs_widening(operation, graph.types[a], graph.types[b]))
    return graph.append(binary_step(operation, graph.types[a], graph.types[b]), a, b);
  return graph.types[a].is_small_integer() ? binary_through_int32(graph, operation, a, b)
                                           : binary_through_fp32(graph, operation, a, b);
}

}  // namespace lutra
