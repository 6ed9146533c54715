#include "test/support/norm_reference.h"

#include <algorithm>
#include <cmath>

namespace lutra::test {
namespace {

std::vector<double> Normalized(const Norm& norm, std::vector<double> row) {
  const auto count = static_cast<double>(row.size());
  // The second pass subtracts the rounding error of the first mean.
  for (int round = 0; round < 2 && norm.type == lutra_norm_layer; round++) {
    double sum = 0;
    for (const double x : row) sum += x;
    for (double& x : row) x -= sum / count;
  }
  double squares = 0;
  for (const double x : row) squares += x * x;
  const double divisor = norm.type == lutra_norm_l2
                             ? std::max<double>(std::sqrt(squares), norm.epsilon)
                             : std::sqrt(squares / count + norm.epsilon);
  for (double& x : row) x /= divisor;
  return row;
}

// Group norm rounds the bias once more, when it folds the last bits of the mean into it.
bool IsClose(const Norm& norm, bool is_group, const NormInputs& inputs, size_t channel, double n,
             double actual) {
  const double weight =
      inputs.weight.empty() ? 1 : ValueOf(norm.WeightType(), inputs.weight[channel]);
  const double bias = inputs.bias.empty() ? 0 : ValueOf(norm.WeightType(), inputs.bias[channel]);
  if (std::isnan(n)) return std::isnan(actual);
  if (!std::isfinite(weight) || !std::isfinite(bias)) return !std::isfinite(actual);
  const double truth = n * weight + bias;
  double bound =
      std::fabs(weight) * (norm.type == lutra_norm_layer ? 4 * 0x1p-23 * std::max(1.0, std::fabs(n))
                                                         : 6 * UlpAt(kFp32, n));
  if (is_group) bound += UlpAt(kFp32, std::fabs(bias)) / 2;
  if (!inputs.weight.empty() || !inputs.bias.empty())
    bound += UlpAt(kFp32, std::fabs(truth) + bound) / 2;
  // Rounding keeps the order, so the result lies between those of the two extremes.
  const auto rounded = [&](double x) { return ValueOf(norm.datatype, BitsOf(norm.datatype, x)); };
  if (norm.datatype == kFp32 && std::isfinite(actual)) return std::fabs(actual - truth) <= bound;
  return actual >= rounded(truth - bound) && actual <= rounded(truth + bound);
}

std::string FindFaultInRows(const Norm& norm, bool is_group, const NormInputs& inputs,
                            const std::vector<Bits>& y) {
  const std::vector<Bits> sum = SumOf(norm, inputs);
  for (size_t row = 0; row < norm.rows && norm.channels != 0; row++) {
    std::vector<double> x(norm.channels);
    for (size_t i = 0; i < x.size(); i++)
      x[i] = ValueOf(norm.datatype, sum[row * norm.input_stride + i]);
    if (!std::all_of(x.begin(), x.end(), [](double each) { return std::isfinite(each); })) continue;
    const std::vector<double> n = Normalized(norm, x);
    for (size_t i = 0; i < n.size(); i++) {
      const Bits actual = y.at(row * norm.output_stride + i);
      if (IsClose(norm, is_group, inputs, i, n[i], ValueOf(norm.datatype, actual))) continue;
      return "element " + std::to_string(i) + " of " + std::to_string(n.size()) + " in row " +
             std::to_string(row) + " is " + Describe(norm.datatype, actual) + ", where n is " +
             Describe(kFp32, BitsOf(kFp32, n[i]));
    }
  }
  return "";
}

}  // namespace

std::vector<Bits> SumOf(const Norm& norm, const NormInputs& inputs) {
  std::vector<Bits> sum = inputs.input;
  for (size_t i = 0; i < inputs.residual.size(); i++)
    sum[i] = BitsOf(norm.datatype,
                    ValueOf(norm.datatype, sum[i]) + ValueOf(norm.datatype, inputs.residual[i]));
  return sum;
}

std::string FindFault(const Norm& norm, const NormInputs& inputs, const std::vector<Bits>& y) {
  return FindFaultInRows(norm, false, inputs, y);
}

std::string FindFault(const GroupNorm& norm, const NormInputs& inputs, const std::vector<Bits>& y) {
  const size_t pixels = norm.shape[1], channels = norm.shape[2], members = channels / norm.groups;
  for (size_t group = 0; !y.empty() && group < norm.shape[0] * norm.groups; group++) {
    NormInputs row;
    std::vector<Bits> results;
    for (size_t i = 0; i < pixels * members; i++) {
      const size_t channel = group % norm.groups * members + i % members;
      const size_t place = (group / norm.groups * pixels + i / members) * channels + channel;
      row.input.push_back(inputs.input[place]);
      if (!inputs.weight.empty()) row.weight.push_back(inputs.weight[channel]);
      if (!inputs.bias.empty()) row.bias.push_back(inputs.bias[channel]);
      results.push_back(y[place]);
    }
    const std::string fault = FindFaultInRows(norm.OfGroup(), true, row, results);
    if (!fault.empty()) return "in group " + std::to_string(group) + ", " + fault;
  }
  return "";
}

}  // namespace lutra::test
