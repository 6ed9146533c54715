// Softmax and the norms: the stock operators, and the fused ones that the export helper writes.
#include <cmath>

#include "expression.h"
#include "handlers.h"

namespace lutra_executorch {
namespace {

bool run_softmax(Call& call, size_t axis, const View* mask, float scale, uint32_t flags) {
  const View input = call.view(0);
  const std::optional<View> output = call.output(input);
  const lutra_layout layout = mask != nullptr ? mask->layout() : lutra_layout{};
  return output && call.ran(lutra_run_softmax_nd(
                       input.datatype(), output->datatype(),
                       mask != nullptr ? mask->datatype() : lutra_datatype_invalid, scale, nullptr,
                       nullptr, flags, input.rank, input.shape, static_cast<int32_t>(axis),
                       mask != nullptr ? &layout : nullptr, input.data,
                       mask != nullptr ? mask->data : nullptr, output->data, call.pool()));
}

// The address of an argument that is None, or has the input's dtype and that many elements.
bool find_data(Call& call, size_t i, size_t count, void*& data) {
  data = call.has(i) ? call.view(i).data : nullptr;
  return !call.has(i) || (call.type(i) == call.type(0) && call.view(i).count() == count) ||
         call.leave("the tensors differ in dtype or size");
}

// A row is the first argument's dimensions from `axis` on. The bias follows the weight.
bool run_norm(Call& call, lutra_norm type, size_t axis, double epsilon, size_t weight_position,
              size_t output_position, const void* residual = nullptr, void* sum = nullptr) {
  const View input = call.view(0);
  const size_t width = input.count(axis);
  void *weight, *bias, *output;
  return find_data(call, weight_position, width, weight) &&
         find_data(call, weight_position + 1, width, bias) && call.output(output_position, input) &&
         find_data(call, output_position, input.count(), output) &&
         call.ran(lutra_run_normalize_nc(type, input.datatype(), static_cast<float>(epsilon), 0,
                                         input.count(0, axis), width, width, width, input.data,
                                         residual, weight, bias, sum, output, call.pool()));
}

bool reduce_rows(Call& call, lutra_reduce_operator type, const View& rows, float* results) {
  const int32_t axis = 1;
  return call.ran(lutra_run_reduce_nd(type, rows.datatype(), lutra_datatype_fp32, nullptr, nullptr,
                                      0, 2, rows.shape, 1, &axis, rows.data, results, call.pool()));
}

// For a row whose mean of squares has overflowed, or is mostly the square of its mean.
std::optional<double> find_variance_slowly(Call& call, View row, size_t index, float& mean,
                                           std::optional<View>& scratch) {
  row.narrow(0, index, 1);
  if (!scratch) scratch = call.temporary(row, ScalarType::Float);
  if (!scratch || !assign(call, row, *scratch)) return std::nullopt;
  const size_t width = row.shape[1];
  const float* const x = scratch->as<float>();
  double sum = 0, squares = 0;
  for (size_t i = 0; i < width; i++) sum += x[i];
  const double centre = sum / static_cast<double>(width);
  for (size_t i = 0; i < width; i++) squares += (x[i] - centre) * (x[i] - centre);
  mean = static_cast<float>(centre);
  return squares / static_cast<double>(width);
}

// Layer norm also gives each row's mean and reciprocal deviation. Few programs read them, but a
// kernel cannot tell.
bool write_statistics(Call& call, size_t axis, double epsilon) {
  View shape = call.view(0);
  const View rows = shape.as_rows(axis);
  std::fill(shape.shape + axis, shape.shape + shape.rank, 1);
  const std::optional<View> means = call.temporary(shape, ScalarType::Float),
                            squares = call.temporary(shape, ScalarType::Float),
                            mean_output = call.output(6, shape),
                            scale_output = call.output(7, shape);
  if (!means || !squares || !mean_output || !scale_output ||
      !reduce_rows(call, lutra_reduce_mean, rows, means->as<float>()) ||
      !reduce_rows(call, lutra_reduce_mean_squared, rows, squares->as<float>()))
    return false;
  std::optional<View> scratch;
  for (size_t i = 0; i < rows.shape[0]; i++) {
    float &mean = means->as<float>()[i], &square = squares->as<float>()[i];
    std::optional<double> variance = square - double{mean} * mean;
    if (!(8 * *variance >= square) || std::isinf(square))
      variance = find_variance_slowly(call, rows, i, mean, scratch);
    if (!variance) return false;
    square = 1 / std::sqrt(static_cast<float>(*variance + epsilon));
  }
  return assign(call, *means, *mean_output) && assign(call, *squares, *scale_output);
}

}  // namespace

bool softmax(Call& call) {
  if (call.type(0) != call.type(3)) return call.leave("the output has another dtype");
  return run_softmax(call, call.axis(1), nullptr, 1, call.variant());
}

bool layer_norm(Call& call) {
  const View input = call.view(0);
  const ArrayRef<int64_t> sizes = call[1].toIntList();
  const size_t axis = input.rank - sizes.size();
  if (sizes.empty() || sizes.size() > input.rank ||
      !std::equal(sizes.begin(), sizes.end(), input.shape + axis))
    return call.leave("the normalized shape is not the end of the tensor's");
  if (input.count(axis) == 0) return call.leave("the rows are empty");
  // The output is last, since it may be the input.
  return write_statistics(call, axis, call[4].toDouble()) &&
         run_norm(call, lutra_norm_layer, axis, call[4].toDouble(), 2, 5);
}

bool fused_softmax(Call& call) {
  const View mask = call.has(1) ? call.view(1) : View();
  const uint32_t flags = call[3].toBool() ? LUTRA_FLAG_MASKED_ROWS_ZERO : 0;
  return run_softmax(call, call.normalized(-1), call.has(1) ? &mask : nullptr,
                     static_cast<float>(call[2].toDouble()), flags);
}

bool fused_normalize(Call& call) {
  const View input = call.view(0);
  if (input.rank == 0) return call.leave("the tensor has no rows");
  void *residual, *sum = nullptr;
  const bool gives_sum = call.variant() == also_gives_the_sum;
  return find_data(call, 1, input.count(), residual) &&
         (!gives_sum || (call.output(input) && find_data(call, call.last(), input.count(), sum))) &&
         run_norm(call, call[4].toBool() ? lutra_norm_layer : lutra_norm_rms, input.rank - 1,
                  call[5].toDouble(), 2, 6, residual, sum);
}

}  // namespace lutra_executorch
