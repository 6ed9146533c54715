// The quantized_decomposed operators, with ExecuTorch's arithmetic.
#include <cmath>

#include "expression.h"
#include "handlers.h"

namespace lutra_executorch {
namespace {

constexpr uint32_t arithmetic = LUTRA_FLAG_ARITHMETIC_EXECUTORCH;

// A value that is clamped here is still out of range for Lutra, which then refuses it.
int32_t narrowed(int64_t value) {
  return static_cast<int32_t>(std::clamp<int64_t>(value, INT32_MIN, INT32_MAX));
}

// A scale or zero point is a number, or a tensor with one for each channel.
bool has_one_per_channel(const EValue& value, size_t count, ScalarType type,
                         ScalarType other_type) {
  if (!value.isTensor()) return true;
  const View view(value.toTensor());
  return view.count() == count && (view.type == type || view.type == other_type);
}

float scale_at(const EValue& value, size_t i) {
  if (!value.isTensor()) return static_cast<float>(value.toDouble());
  const Tensor& tensor = value.toTensor();
  return tensor.scalar_type() == ScalarType::Float
             ? tensor.const_data_ptr<float>()[i]
             : static_cast<float>(tensor.const_data_ptr<double>()[i]);
}

int32_t zero_point_at(const EValue& value, size_t i) {
  if (!value.isTensor()) return value.isNone() ? 0 : narrowed(value.toInt());
  return narrowed(value.toTensor().const_data_ptr<int64_t>()[i]);
}

// The scales and zero points are the arguments from `first` on, and the limits those from `limits`.
bool read_quantizations(Call& call, size_t first, size_t limits, size_t count,
                        lutra_quantization_params* quantizations) {
  if (!has_one_per_channel(call[first], count, ScalarType::Double, ScalarType::Float) ||
      !has_one_per_channel(call[first + 1], count, ScalarType::Long, ScalarType::Long))
    return call.leave("the scales or zero points have another dtype or number");
  const int32_t min = narrowed(call[limits].toInt()), max = narrowed(call[limits + 1].toInt());
  // To Lutra these would mean no limits.
  if (min == 0 && max == 0) return call.leave("the only code is 0");
  for (size_t i = 0; i < count; i++)
    quantizations[i] = {zero_point_at(call[first + 1], i), scale_at(call[first], i), min, max};
  return true;
}

bool converts_8_bit_codes(Call& call) {
  const ScalarType from = call.type(0), to = call.type(call.last());
  return (executorch::runtime::isFloatingType(is_8_bit(from) ? to : from) &&
          is_8_bit(from) != is_8_bit(to)) ||
         call.leave("the codes are not of 8 bits");
}

// `input` is the first argument, perhaps reshaped.
bool run_per_channel(Call& call, const View& input, size_t axis, size_t limits) {
  if (!converts_8_bit_codes(call)) return false;
  const size_t channels = input.shape[axis];
  auto* const quantizations = static_cast<lutra_quantization_params*>(
      call.allocate(channels * sizeof(lutra_quantization_params)));
  const std::optional<View> output = call.output(call.view(0));
  return quantizations != nullptr && output &&
         read_quantizations(call, 1, limits, channels, quantizations) &&
         call.ran(lutra_run_convert_per_channel_nd(
             input.datatype(), output->datatype(), channels, quantizations, arithmetic, input.rank,
             input.shape, static_cast<int32_t>(axis), input.data, output->data, call.pool()));
}

}  // namespace

bool per_tensor(Call& call) {
  const View input = call.view(0);
  if (!converts_8_bit_codes(call)) return false;
  lutra_quantization_params quantization;
  const std::optional<View> output = call.output(input);
  const size_t count = input.count();
  return output && read_quantizations(call, 1, 3, 1, &quantization) &&
         call.ran(lutra_run_unary_elementwise_nc(lutra_unary_convert, input.datatype(),
                                                 output->datatype(), nullptr, &quantization,
                                                 &quantization, arithmetic, 1, count, count, count,
                                                 call.pool(), input.data, output->data));
}

bool per_channel(Call& call) { return run_per_channel(call, call.view(0), call.axis(3), 4); }

bool per_token(Call& call) {
  const View input = call.view(0);
  if (input.rank == 0) return call.leave("the tensor has no rows");
  return run_per_channel(call, input.as_rows(input.rank - 1), 0, 3);
}

bool quantized_add(Call& call) {
  const View a = call.view(0), b = call.view(5);
  if (!is_8_bit(a.type) || b.type != a.type || call.type(14) != a.type || !a.has_shape_of(b))
    return call.leave("the tensors are not 8-bit codes of one dtype and shape");
  lutra_quantization_params quantizations[3];
  const std::optional<View> output = call.output(a);
  return output && read_quantizations(call, 1, 3, 1, &quantizations[0]) &&
         read_quantizations(call, 6, 8, 1, &quantizations[1]) &&
         read_quantizations(call, 10, 12, 1, &quantizations[2]) &&
         call.ran(lutra_run_binary_elementwise_nd(lutra_binary_add, a.datatype(), &quantizations[0],
                                                  &quantizations[1], &quantizations[2], arithmetic,
                                                  a.rank, a.shape, b.rank, b.shape, a.data, b.data,
                                                  output->data, call.pool()));
}

// Lutra finds each row's minimum and maximum, and the stock kernel runs on just those two. So the
// scale and the zero point are exactly what the stock kernel would have chosen.
bool choose_parameters(Call& call) {
  const View input = call.view(0);
  if (input.type != ScalarType::Float || input.rank == 0)
    return call.leave("the tensor is not rows of fp32");
  const size_t axis = call.variant() == for_each_token ? input.rank - 1 : 0;
  const View rows = input.as_rows(axis);
  View shape = input;
  shape.rank = axis;
  const std::optional<View> ends = call.temporary(shape, input.type);
  shape.insert(axis, 2);
  const std::optional<View> ranges = call.temporary(shape, input.type);
  if (!ends || !ranges) return false;
  for (const lutra_reduce_operator type : {lutra_reduce_min, lutra_reduce_max}) {
    const int32_t columns = 1;
    if (!call.ran(lutra_run_reduce_nd(type, lutra_datatype_fp32, lutra_datatype_fp32, nullptr,
                                      nullptr, 0, 2, rows.shape, 1, &columns, rows.data, ends->data,
                                      call.pool())))
      return false;
    for (size_t row = 0; row < rows.shape[0]; row++) {
      const float end = ends->as<float>()[row];
      if (std::isnan(end)) return call.leave("the tensor has a NaN");
      ranges->as<float>()[2 * row + (type == lutra_reduce_max)] = end;
    }
  }
  call.run_stock_on(*ranges);
  return true;
}

}  // namespace lutra_executorch
