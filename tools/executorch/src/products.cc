// Matrix products and attention.
#include <cmath>

#include "expression.h"
#include "handlers.h"

namespace lutra_executorch {
namespace {

bool have_one_float_type(Call& call, std::initializer_list<size_t> positions) {
  const ScalarType type = call.type(call.last());
  const auto is_alike = [&](size_t i) { return !call.has(i) || call.type(i) == type; };
  return (executorch::runtime::isFloatingType(type) &&
          std::all_of(positions.begin(), positions.end(), is_alike)) ||
         call.leave("the tensors are not of one float dtype");
}

// The shape of a x b, which have that rank.
std::optional<View> product_shape(Call& call, const View& a, const View& b, size_t rank) {
  if (a.rank != rank || b.rank != rank || a.shape[rank - 1] != b.shape[rank - 2] ||
      !std::equal(a.shape, a.shape + rank - 2, b.shape)) {
    call.leave("the shapes do not fit a product");
    return std::nullopt;
  }
  View shape = a;
  shape.shape[rank - 1] = b.shape[rank - 1];
  return shape;
}

bool multiply(Call& call, const View& a, const View& b, const View& output) {
  const lutra_signed_layout a_layout = a.signed_layout(), b_layout = b.signed_layout();
  return call.ran(lutra_run_matmul_nd(a.datatype(), b.datatype(), output.datatype(), 0, &a_layout,
                                      &b_layout, a.data, b.data, output.data, call.pool()));
}

// output = a x b + addend, rounded to the output's dtype once.
bool multiply_and_add(Call& call, const View& a, const View& b, View addend, const View& output) {
  if (!addend.broadcast_to(output)) return call.leave("the addend does not broadcast");
  const std::optional<View> product =
      output.type == ScalarType::Float ? output : call.temporary(output, ScalarType::Float);
  if (!product || !multiply(call, a, b, *product)) return false;
  Expression sum(call);
  const Expression::Value left = sum.input(*product);
  return sum.run(sum.binary(lutra_binary_add, left, sum.convert(sum.input(addend), left.type)),
                 output);
}

bool is_one(const EValue& scalar) {
  return (scalar.isInt() && scalar.toInt() == 1) || (scalar.isDouble() && scalar.toDouble() == 1);
}

// The first three arguments are the query, the keys and the values, and the last is the output.
// Only the first `key_count` keys are read.
bool run_attention(Call& call, size_t mask_position, double scale, bool is_causal,
                   size_t token_axis, size_t key_count) {
  View tensors[] = {call.view(0), call.view(1), call.view(2), call.view(0)};
  View& output = tensors[3];
  output.shape[3] = tensors[2].shape[3];
  const std::optional<View> resized = call.output(output);
  if (!resized) return false;
  output = *resized;
  const size_t order[View::max_dims] = {0, 3 - token_axis, token_axis, 3};
  for (View& tensor : tensors) tensor = tensor.permuted(order);
  if (key_count > tensors[1].shape[2] || tensors[1].shape[2] != tensors[2].shape[2])
    return call.leave("there are too few keys or values");
  tensors[1].shape[2] = tensors[2].shape[2] = key_count;
  const bool has_mask = call.has(mask_position);
  const View mask = has_mask ? call.view(mask_position) : View();
  const lutra_attention attention = {output.datatype(), output.datatype(),
                                     has_mask ? mask.datatype() : lutra_datatype_invalid,
                                     static_cast<float>(scale), 0};
  const lutra_attention_layouts layouts = {tensors[0].layout(), tensors[1].layout(),
                                           tensors[2].layout(), mask.layout(),
                                           output.layout().strides};
  return call.ran(lutra_run_attention_nhtc(&attention, is_causal ? LUTRA_FLAG_CAUSAL : 0, &layouts,
                                           tensors[0].data, tensors[1].data, tensors[2].data,
                                           mask.data, nullptr, output.data, call.pool()));
}

bool are_heads(Call& call) {
  return have_one_float_type(call, {0, 1, 2}) &&
         ((call.view(0).rank == 4 && call.view(1).rank == 4 && call.view(2).rank == 4) ||
          call.leave("a tensor does not have 4 dimensions"));
}

}  // namespace

bool matmul(Call& call) {
  if (!have_one_float_type(call, {0, 1})) return false;
  const std::optional<View> shape = product_shape(call, call.view(0), call.view(1), call.variant());
  const std::optional<View> output = shape ? call.output(*shape) : std::nullopt;
  return output && multiply(call, call.view(0), call.view(1), *output);
}

bool add_matmul(Call& call) {
  if (!have_one_float_type(call, {0, 1, 2})) return false;
  if (!is_one(call[3]) || !is_one(call[4])) return call.leave("alpha or beta is not 1");
  const std::optional<View> shape = product_shape(call, call.view(1), call.view(2), 2);
  const std::optional<View> output = shape ? call.output(*shape) : std::nullopt;
  return output && multiply_and_add(call, call.view(1), call.view(2), call.view(0), *output);
}

bool linear(Call& call) {
  View shape = call.view(0);
  if (!have_one_float_type(call, {0, 1, 2})) return false;
  if (shape.rank == 0 || call.view(1).rank != 2 || (call.has(2) && call.view(2).rank != 1))
    return call.leave("the shapes do not fit a product");
  const size_t last = shape.rank - 1, order[View::max_dims] = {1, 0};
  const View rows = shape.as_rows(last), weights = call.view(1).permuted(order);
  shape.shape[last] = weights.shape[1];
  const std::optional<View> output = call.output(shape);
  if (!output || !product_shape(call, rows, weights, 2)) return false;
  return call.has(2) ? multiply_and_add(call, rows, weights, call.view(2), output->as_rows(last))
                     : multiply(call, rows, weights, output->as_rows(last));
}

// The keys and the values are whole caches. Without a mask, those up to the last query's count.
bool cached_attention(Call& call) {
  if (!are_heads(call)) return false;
  const View query = call.view(0);
  const bool is_causal = call[6].toBool();
  if (call[3].toInt() < 0 || call[5].toDouble() != 0)
    return call.leave("the position is negative, or there is dropout");
  if (call.has(4) ? is_causal || call.view(4).rank != 2 || call.type(4) != ScalarType::Float
                  : !is_causal)
    return call.leave("it is neither causal nor masked by a matrix of fp32");
  const double scale =
      call.has(7) ? call[7].toDouble() : 1 / std::sqrt(static_cast<double>(query.shape[3]));
  return run_attention(call, 4, scale, is_causal, 1,
                       is_causal ? call[3].toInt() + query.shape[1] : call.view(1).shape[1]);
}

bool fused_attention(Call& call) {
  const size_t token_axis = call[6].toBool() ? 1 : 2;
  return are_heads(call) && run_attention(call, 3, call[4].toDouble(), call[5].toBool(), token_axis,
                                          call.view(1).shape[token_axis]);
}

}  // namespace lutra_executorch
