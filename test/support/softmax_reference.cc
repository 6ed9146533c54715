#include "test/support/softmax_reference.h"

#include <algorithm>
#include <cmath>

#include "test/support/quantized_reference.h"

namespace lutra::test {
namespace {

double Rounded(double value) { return ValueOf(kFp32, BitsOf(kFp32, value)); }

double MaskAt(const Softmax& softmax, const std::vector<Bits>& mask, size_t element) {
  const size_t offset = softmax.MaskView().Offset(softmax.shape, element);
  if (IsFloat(softmax.mask)) return ValueOf(softmax.mask, mask[offset]);
  return mask[offset] != 0 ? 0 : -HUGE_VAL;
}

// Rounding a sum or product of two floats to double first does not change its rounding to fp32.
double LogitAt(const Softmax& softmax, const std::vector<Bits>& x, const std::vector<Bits>& mask,
               size_t element) {
  const double value = softmax.input == kQint16
                           ? Widen(kQint16, x[element], softmax.input_quantization)
                           : ValueOf(softmax.input, x[element]);
  if (IsByteCode(softmax.input))
    return (value - softmax.input_quantization.zero_point) * softmax.input_quantization.scale *
           softmax.scale;
  if (softmax.mask == lutra_datatype_bool && MaskAt(softmax, mask, element) != 0) return -HUGE_VAL;
  const double product = Rounded(value * softmax.scale);
  return softmax.mask == lutra_datatype_invalid ? product
                                                : Rounded(product + MaskAt(softmax, mask, element));
}

std::vector<double> SoftmaxOf(std::vector<double> row, uint32_t flags) {
  const bool is_invalid =
      std::any_of(row.begin(), row.end(), [](double t) { return !(t < INFINITY); });
  const auto greatest = std::max_element(row.begin(), row.end());
  const double maximum = *greatest;
  if (is_invalid || maximum == -HUGE_VAL) {
    row.assign(row.size(), !is_invalid && (flags & LUTRA_FLAG_MASKED_ROWS_ZERO) ? 0 : NAN);
    return row;
  }
  double others = 0;
  for (const double& t : row) others += &t == &*greatest ? 0 : std::exp(t - maximum);
  const double logarithm = std::log1p(others);
  for (double& t : row)
    t = flags & LUTRA_FLAG_LOG ? t - maximum - logarithm : std::exp(t - maximum) / (1 + others);
  return row;
}

bool IsCloseCode(const Softmax& softmax, double code, double truth) {
  const lutra_quantization_params& codes = softmax.output_quantization;
  // Codes of 16 bits are fine enough to show fp32's rounding, in the softmax and in quantize.
  const double relative = softmax.flags & LUTRA_FLAG_LOG ? 6 * std::max(1.0, -truth) : 18 * truth;
  const double steps = truth / codes.scale;
  const double slack =
      softmax.output == kQint16 && std::isfinite(steps) ? relative * 0x1p-23 / codes.scale : 0;
  return code >= Saturate(steps - slack, softmax.output, codes) - 0.51 &&
         code <= Saturate(steps + slack, softmax.output, codes) + 0.51;
}

bool IsClose(const Softmax& softmax, double actual, double truth) {
  if (IsCode(softmax.output)) return IsCloseCode(softmax, actual, truth);
  if (std::isnan(truth)) return std::isnan(actual);
  const double bound = softmax.flags & LUTRA_FLAG_LOG ? 4 * 0x1p-23 * std::max(1.0, -truth)
                                                      : 16 * UlpAt(kFp32, truth);
  if (truth == -HUGE_VAL || truth == 0) return actual == truth;
  if (actual == -HUGE_VAL)
    return ValueOf(softmax.output, BitsOf(softmax.output, truth - bound)) == -HUGE_VAL;
  return std::fabs(actual - truth) <=
         bound + (softmax.output == kFp32 ? 0 : UlpAt(softmax.output, truth) / 2);
}

}  // namespace

std::unique_ptr<lutra_layout> Softmax::MaskLayout() const {
  if (mask == lutra_datatype_invalid) return nullptr;
  return std::make_unique<lutra_layout>(
      lutra_layout{mask_shape.size(), mask_shape.data(), DataOrNull(mask_strides)});
}

std::string FindFault(const Softmax& softmax, const std::vector<Bits>& x,
                      const std::vector<Bits>& mask, const std::vector<Bits>& y) {
  const Shape& shape = softmax.shape;
  if (Count(shape) == 0) return "";
  const size_t axis = softmax.axis < 0 ? shape.size() + softmax.axis : softmax.axis;
  const size_t length = shape[axis],
               inner = Count({shape.data() + axis + 1, shape.data() + shape.size()});
  const size_t matrix_rows = softmax.flags & LUTRA_FLAG_CAUSAL && axis != 0 ? shape[axis - 1] : 1;
  for (size_t row = 0; row < Count(shape) / length; row++) {
    const size_t first = row / inner * inner * length + row % inner;
    std::vector<double> logits(length, -HUGE_VAL);
    for (size_t i = 0; i < length && i + matrix_rows <= row % matrix_rows + length; i++)
      logits[i] = LogitAt(softmax, x, mask, first + i * inner);
    const std::vector<double> truths = SoftmaxOf(logits, softmax.flags);
    for (size_t i = 0; i < length; i++) {
      const Bits actual = y.at(first + i * inner);
      if (IsClose(softmax, ValueOf(softmax.output, actual), truths[i])) continue;
      return "element " + std::to_string(i) + " of " + std::to_string(length) + " in row " +
             std::to_string(row) + " is " + Describe(softmax.output, actual) + ", for " +
             Describe(kFp32, BitsOf(kFp32, truths[i]));
    }
  }
  return "";
}

}  // namespace lutra::test
