// The unary and binary operators, select, and the byte table.
#include <cstring>

#include "arguments.h"
#include "families.h"
#include "grouped.h"
#include "widening.h"

namespace lutra {
namespace {

// Whether the operator for dense tensors will do. Other strides need a fused operator.
bool is_all_dense(const Destination& destination, const Tensor& a, const Tensor& b) {
  return a.has(Strides::dense) && b.has(Strides::dense) &&
         (!destination.given || destination.given->has(Strides::dense));
}

template <typename Operation, typename... Tensors>
nb::object run_as_fused(Call& call, const Operation& operation, Destination& destination,
                        const Tensors&... operands) {
  Graph graph;
  Tensor inputs[] = {operands...};
  for (const Tensor& input : inputs) graph.add_input(input.type);
  if constexpr (sizeof...(operands) == 1) {
    graph.description.outputs = {append(graph, operation, 0)};
  } else {
    graph.description.outputs = {append(graph, operation, 0, 1)};
  }
  graph.run(call, graph.description.create(), inputs, &destination);
  return call.result(destination);
}

// Where the library sees a number as a constant, it can choose a kernel or make a table for it.
bool gains_by_constant(lutra_binary_operator op, const Type& a) {
  const bool divides = is_among(op, {lutra_binary_divide, lutra_binary_floor_divide,
                                     lutra_binary_modulus, lutra_binary_remainder});
  return a.is_small_integer() || op == lutra_binary_pow || (divides && a.is(Kind::integer));
}

nb::object run_with_constant(Call& call, const BinaryOperation& operation, Destination& destination,
                             Tensor& a, const Tensor& number) {
  Graph graph;
  graph.add_input(a.type);
  const uint32_t b = graph.constant({number.type, *reinterpret_cast<const uint64_t*>(number.data)});
  graph.description.outputs = {append(graph, operation, 0, b)};
  graph.run(call, graph.description.create(), &a, &destination);
  return call.result(destination);
}

bool takes_bytes_as_words(lutra_binary_operator op, const Destination& destination, const Tensor& a,
                          const Tensor& b) {
  // A view goes through a temporary, which is aligned.
  const auto is_aligned = [](const Tensor& each) {
    return reinterpret_cast<uintptr_t>(each.data) % sizeof(int32_t) == 0 ||
           !each.has(Strides::dense);
  };
  // The last bytes would come too late for the copy of a temporary to `out`.
  const bool is_whole_words = a.shape.elements() * a.element_size() % sizeof(int32_t) == 0;
  return is_among(op,
                  {lutra_binary_bitwise_and, lutra_binary_bitwise_or, lutra_binary_bitwise_xor}) &&
         a.type.is_small_integer() && a.type.datatype == b.type.datatype && a.shape == b.shape &&
         is_aligned(a) && is_aligned(b) &&
         (!destination.given || (is_aligned(*destination.given) && is_whole_words));
}

// The library has the bit operators for int32, and bits do not depend on their neighbours.
nb::object combine_bytes_as_words(Call& call, lutra_binary_operator type, Destination& destination,
                                  Tensor& a, Tensor& b) {
  call.arrange(a, Strides::dense);
  call.arrange(b, Strides::dense);
  const size_t size = a.shape.elements() * a.element_size(), words = size / sizeof(int32_t);
  lutra_operator_t op = call.create(lutra_create_binary_elementwise_nd, type, lutra_datatype_int32,
                                    nullptr, nullptr, nullptr, 0u);
  check(lutra_reshape_binary_elementwise_nd(op, 1, &words, 1, &words, call.pool()));
  const Tensor y = call.output(destination, a.type, a.shape, Strides::dense, ~0u);
  check(lutra_setup_binary_elementwise_nd(op, a.data, b.data, y.data));
  call.run_then([&] {
    const size_t done = words * sizeof(int32_t), one = 1;
    if (done == size) return lutra_status_success;
    int32_t last[2] = {};
    std::memcpy(&last[0], a.data + done, size - done);
    std::memcpy(&last[1], b.data + done, size - done);
    const lutra_status status =
        lutra_run_binary_elementwise_nd(type, lutra_datatype_int32, nullptr, nullptr, nullptr, 0, 1,
                                        &one, 1, &one, &last[0], &last[1], &last[0], nullptr);
    std::memcpy(y.data + done, &last[0], size - done);
    return status;
  });
  return call.result(destination);
}

// Runs a unary operator or a table, which share their reshape and setup calls.
nb::object run_on_rows(Call& call, lutra_operator_t op, Tensor& x, const Type& type,
                       Destination& destination) {
  call.arrange(x, Strides::rows);
  const Strides strides = x.type.datatype->is_packed() ? Strides::dense : Strides::rows;
  const Tensor y = call.output(destination, type, x.shape, strides, x.input_bit);
  const size_t count = x.shape.elements();
  check(x.has(Strides::dense) && y.has(Strides::dense)
            ? lutra_reshape_unary_elementwise_nc(op, 1, count, count, count, call.pool())
            : lutra_reshape_unary_elementwise_nc(op, x.rows(), x.channels(), x.row_stride(),
                                                 y.row_stride(), call.pool()));
  check(lutra_setup_unary_elementwise_nc(op, x.data, y.data));
  return call.finish(destination);
}

nb::object apply_unary(lutra_unary_operator type, nb::handle x_object,
                       const lutra_unary_params& params, uint32_t flags, nb::handle dtype,
                       nb::handle quantization, nb::handle out) {
  if (Graph* graph = graph_of({x_object}, out)) {
    const uint32_t x = graph->operand(x_object, "x");
    return graph->expression(append(*graph, {type, params, flags, {dtype, quantization}}, x));
  }
  const ConvertOnly convert_only =
      type == lutra_unary_convert ? ConvertOnly::allowed : ConvertOnly::refused;
  Call call;
  Destination destination = call.destination(out, "out", convert_only);
  Tensor x = call.input(x_object, "x", convert_only);
  const Wanted wanted = destination.wanted(dtype, quantization);
  if (convert_only == ConvertOnly::allowed && needs_many_scales(x.type, wanted))
    return convert_in_groups(call, x, result_type(x.type.datatype, wanted), flags, destination);
  const UnaryOperation operation = {type, params, flags, wanted};
  if (needs_widening(operation, x.type)) {
    call.keep_layout({&x});
    return run_as_fused(call, operation, destination, x);
  }
  const Step step = unary_step(operation, x.type);
  // No fused step takes 4 bits.
  const bool is_packed = x.type.datatype->is_packed() || step.result.datatype->is_packed();
  if (is_packed) call.arrange(x, Strides::dense);
  call.keep_layout({&x});
  if (!is_packed && !is_all_dense(destination, x, x))
    return run_as_fused(call, operation, destination, x);
  lutra_operator_t op =
      call.create(lutra_create_unary_elementwise_nc, step.description.unary, x.type.id(),
                  step.result.id(), &params, &x.type.params, &step.result.params, flags);
  return run_on_rows(call, op, x, step.result, destination);
}

nb::object unary(int type, nb::handle x, nb::handle quantization, nb::handle out) {
  return apply_unary(static_cast<lutra_unary_operator>(type), x, {}, 0, nb::none(), quantization,
                     out);
}

nb::object clip(nb::handle x, nb::handle min, nb::handle max, nb::handle quantization,
                nb::handle out) {
  lutra_unary_params params;
  params.clamp = {to_float(min, "min"), to_float(max, "max")};
  return apply_unary(lutra_unary_clamp, x, params, 0, nb::none(), quantization, out);
}

nb::object elu(nb::handle x, nb::handle alpha, nb::handle quantization, nb::handle out) {
  lutra_unary_params params = {};
  params.elu.alpha = to_float(alpha, "alpha");
  return apply_unary(lutra_unary_elu, x, params, 0, nb::none(), quantization, out);
}

nb::object leaky_relu(nb::handle x, nb::handle slope, nb::handle quantization,
                      nb::handle arithmetic, nb::handle out) {
  lutra_unary_params params = {};
  params.leaky_relu.negative_slope = to_float(slope, "negative_slope");
  return apply_unary(lutra_unary_leaky_relu, x, params, to_arithmetic_flag(arithmetic), nb::none(),
                     quantization, out);
}

nb::object convert(nb::handle x, nb::handle dtype, nb::handle truncate, nb::handle saturate,
                   nb::handle quantization, nb::handle arithmetic, nb::handle out) {
  const uint32_t flags = to_arithmetic_flag(arithmetic) | flag_if(truncate, LUTRA_FLAG_TRUNCATE) |
                         (to_bool(saturate) ? 0 : LUTRA_FLAG_NO_SATURATION);
  return apply_unary(lutra_unary_convert, x, {}, flags, dtype, quantization, out);
}

nb::object binary(int number, nb::handle a_object, nb::handle b_object, nb::handle truncate,
                  nb::handle quantization, nb::handle arithmetic, nb::handle out) {
  const auto type = static_cast<lutra_binary_operator>(number);
  const uint32_t flags = to_arithmetic_flag(arithmetic);
  const bool is_b_number = is_number(b_object);
  const NumberUse use = number_use(type, is_b_number);
  BinaryOperation operation = {type,
                               flags,
                               to_bool(truncate),
                               is_b_number || is_number(a_object),
                               {nb::none(), quantization}};
  if (Graph* graph = graph_of({a_object, b_object}, out)) {
    const auto [a, b] = graph->operands(a_object, b_object, use);
    return graph->expression(append(*graph, operation, a, b));
  }
  Call call;
  Destination destination = call.destination(out);
  auto [a, b] = call.inputs(a_object, "a", b_object, "b", use);
  call.keep_layout({&a, &b});
  operation.wanted = destination.wanted(nb::none(), quantization);
  const bool widens = needs_widening(operation, a.type, b.type);
  if (widens && takes_bytes_as_words(type, destination, a, b))
    return combine_bytes_as_words(call, type, destination, a, b);
  if (widens || !is_all_dense(destination, a, b)) {
    return is_b_number && !is_number(a_object) && gains_by_constant(type, a.type)
               ? run_with_constant(call, operation, destination, a, b)
               : run_as_fused(call, operation, destination, a, b);
  }
  const Step step = binary_step(operation, a.type, b.type);
  lutra_operator_t op =
      call.create(lutra_create_binary_elementwise_nd, step.description.binary, a.type.id(),
                  &a.type.params, &b.type.params, &step.result.params, flags);
  check(lutra_reshape_binary_elementwise_nd(op, a.shape.rank, a.shape.extents, b.shape.rank,
                                            b.shape.extents, call.pool()));
  const Tensor y = call.output(destination, step.result, call.output_shape(), Strides::dense, ~0u);
  check(lutra_setup_binary_elementwise_nd(op, a.data, b.data, y.data));
  return call.finish(destination);
}

nb::object where(nb::handle condition_object, nb::handle a_object, nb::handle b_object,
                 nb::handle out) {
  if (Graph* graph = graph_of({condition_object, a_object, b_object}, out)) {
    const uint32_t condition = graph->operand(condition_object, "condition");
    const auto [a, b] = graph->operands(a_object, b_object, NumberUse::element);
    Step step = select_step(graph->types[condition], graph->types[a], graph->types[b]);
    step.description.params.select.condition = condition;
    return graph->expression(graph->append(step, a, b));
  }
  Call call;
  Destination destination = call.destination(out);
  Tensor condition = call.input(condition_object, "condition");
  auto [a, b] = call.inputs(a_object, "a", b_object, "b", NumberUse::element);
  call.keep_layout({&condition, &a, &b});
  for (Tensor* each : {&condition, &a, &b}) call.arrange(*each, Strides::forward);
  const Type type = select_step(condition.type, a.type, b.type).result;
  lutra_operator_t op = call.create(lutra_create_select_nd, type.id(), 0u);
  const lutra_layout layouts[] = {condition.layout(), a.layout(), b.layout()};
  check(lutra_reshape_select_nd(op, layouts, call.pool()));
  const Tensor y = call.output(destination, type, call.output_shape(), Strides::dense, ~0u);
  check(lutra_setup_select_nd(op, condition.data, a.data, b.data, y.data));
  return call.finish(destination);
}

nb::object lookup(nb::handle table_object, nb::handle x_object, nb::handle out) {
  constexpr ptrdiff_t entries = 256;
  Call call;
  Destination destination = call.destination(out);
  const Tensor table = call.input(table_object, "table");
  Tensor x = call.input(x_object, "x");
  require_shape(table, "table", {1, {entries}});
  if (table.element_size() != 1 || x.element_size() != 1) {
    fail(PyExc_TypeError, "table is %s and x is %s; both must have elements of one byte",
         table.type.datatype->name, x.type.datatype->name);
  }
  char bytes[entries];
  for (ptrdiff_t i = 0; i < entries; i++) bytes[i] = table.data[i * table.strides[0]];
  call.keep_layout({&x});
  return run_on_rows(call, call.create(lutra_create_lut_nc, bytes, 0u), x, table.type, destination);
}

}  // namespace

void define_elementwise(nb::module_& module) {
  module.attr("UNARY") = enumerators(lutra_unary_operator_name);
  module.attr("BINARY") = enumerators(lutra_binary_operator_name);
  define(module, "unary", unary);
  define(module, "clip", clip);
  define(module, "elu", elu);
  define(module, "leaky_relu", leaky_relu);
  define(module, "convert", convert);
  define(module, "binary", binary);
  define(module, "where", where);
  define(module, "lookup", lookup);
}

}  // namespace lutra
