#include "test/support/attention_reference.h"

namespace lutra::test {

size_t PlaceIn(const View& view, const Shape& indices) {
  size_t place = 0;
  for (size_t d = view.shape.size(), i = indices.size(); d-- != 0;) {
    const size_t index = indices[--i];
    if (view.shape[d] != 1) place += index * view.strides[d];
  }
  return place;
}

View TokensFirst(const Shape& shape) {
  return {shape, {shape[1] * shape[2] * shape[3], shape[3], shape[1] * shape[3], 1}};
}

View Attention::Output() const {
  const Shape shape = {query.shape[0], query.shape[1], query.shape[2], value.shape[3]};
  return output_strides.empty() ? DenseView(shape) : View{shape, output_strides};
}

bool Attention::IsVisible(const AttentionInputs& inputs, const Shape& at) const {
  const auto keys =
      static_cast<int64_t>(inputs.key_counts.empty() ? key.shape[2] : inputs.key_counts[at[0]]);
  const int64_t own = keys - static_cast<int64_t>(query.shape[2] - at[2]),
                j = static_cast<int64_t>(at[3]);
  if (j >= keys || ((flags & LUTRA_FLAG_CAUSAL) != 0 && j > own)) return false;
  if (given.window != 0 && j <= own && static_cast<uint64_t>(own - j) >= given.window) return false;
  if (!HasMask()) return true;
  const double element = ValueOf(given.mask_datatype, inputs.mask[PlaceIn(mask, at)]);
  return element != (given.mask_datatype == kBool ? 0 : -INFINITY);
}

namespace {

struct Weighted {
  size_t key;
  double score;
};

// The visible keys' scores. *size gets the most that the terms of a score add up to.
std::vector<Weighted> Scores(const Attention& call, const AttentionInputs& inputs, Shape at,
                             size_t key_head, double* size) {
  std::vector<Weighted> scores;
  for (at[3] = 0; at[3] < call.key.shape[2]; at[3]++) {
    if (!call.IsVisible(inputs, at)) continue;
    const bool adds = call.HasMask() && call.given.mask_datatype != kBool;
    double score =
               adds ? ValueOf(call.given.mask_datatype, inputs.mask[PlaceIn(call.mask, at)]) : 0,
           terms = std::fabs(score);
    const size_t q = PlaceIn(call.query, {at[0], at[1], at[2], 0}),
                 k = PlaceIn(call.key, {at[0], key_head, at[3], 0});
    for (size_t c = 0; c < call.query.shape[3]; c++) {
      const double term =
          ValueOf(call.given.datatype, inputs.query[q + c]) * call.given.scale *
          ValueOf(call.given.key_value_datatype, inputs.key[k + c * call.key.strides[3]]);
      score += term;
      terms += std::fabs(term);
    }
    *size = terms < 1e4 ? std::max(*size, terms) : INFINITY;
    scores.push_back({at[3], score});
  }
  return scores;
}

// Whether the query times the scale is not finite in fp32, as it is rounded before the products.
bool OverflowsWhenScaled(const Attention& call, const AttentionInputs& inputs, const Shape& at) {
  const size_t q = PlaceIn(call.query, {at[0], at[1], at[2], 0});
  for (size_t c = 0; c < call.query.shape[3]; c++) {
    const auto element = static_cast<float>(ValueOf(call.given.datatype, inputs.query[q + c]));
    if (!std::isfinite(element * call.given.scale)) return true;
  }
  return false;
}

}  // namespace

std::string Attention::FindFault(const AttentionInputs& inputs, const std::vector<Bits>& y,
                                 size_t step) const {
  const View output = Output();
  const Shape& shape = output.shape;
  for (size_t row = 0; shape[3] != 0 && row < shape[0] * shape[1] * shape[2]; row += step) {
    Shape at = {row / shape[2] / shape[1], row / shape[2] % shape[1], row % shape[2], 0};
    const size_t key_head = at[1] / (shape[1] / key.shape[1]);
    double size = 0, greatest = -HUGE_VAL;
    const std::vector<Weighted> scores = Scores(*this, inputs, at, key_head, &size);
    if (!scores.empty() && OverflowsWhenScaled(*this, inputs, at)) {
      if (std::isnan(ValueOf(given.datatype, y[PlaceIn(output, at)]))) continue;
      return "row " + std::to_string(row) + " is not NaN";
    }
    for (const Weighted& each : scores) greatest = std::max(greatest, each.score);
    for (at[3] = 0; at[3] < shape[3] && std::isfinite(size); at[3]++) {
      double sum = 0, total = scores.empty() ? 1 : 0, largest = 0;
      const size_t first = PlaceIn(value, {at[0], key_head, 0, at[3]});
      for (const Weighted& each : scores) {
        const double v =
            ValueOf(given.key_value_datatype, inputs.value[first + each.key * value.strides[2]]);
        sum += std::exp(each.score - greatest) * v;
        total += std::exp(each.score - greatest);
        largest = std::fabs(v) < 1e4 ? std::max(largest, std::fabs(v)) : INFINITY;
      }
      const double actual = ValueOf(given.datatype, y[PlaceIn(output, at)]);
      const double bound = largest * 0x1p-22 * (size + 2 + std::sqrt(scores.size())) +
                           UlpAt(given.datatype, sum / total);
      if (std::isfinite(largest) && !(std::fabs(actual - sum / total) <= bound))
        return "row " + std::to_string(row) + " has " + std::to_string(actual) + " for " +
               std::to_string(sum / total);
    }
  }
  return "";
}

}  // namespace lutra::test
