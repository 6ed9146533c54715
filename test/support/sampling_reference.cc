#include "test/support/sampling_reference.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lutra::test {

Distribution::Distribution(const Sample& sample, const std::vector<Bits>& logits, size_t row)
    : sampling_(sample.sampling) {
  std::vector<double> x(sample.channels);
  for (size_t i = 0; i < x.size(); i++)
    x[i] = ValueOf(sample.datatype, logits[row * sample.stride + i]);
  if (std::any_of(x.begin(), x.end(), [](double each) { return !(each < INFINITY); })) return;
  const double greatest = *std::max_element(x.begin(), x.end());
  if (greatest == -HUGE_VAL) return;
  tokens_.resize(x.size());
  std::iota(tokens_.begin(), tokens_.end(), 0);
  std::stable_sort(tokens_.begin(), tokens_.end(), [&](size_t a, size_t b) { return x[a] > x[b]; });
  const size_t top_k = sampling_.temperature == 0 ? 1 : sampling_.top_k;
  if (top_k != 0 && top_k < x.size()) tokens_.resize(top_k);
  const double temperature = sampling_.temperature == 0 ? 1 : sampling_.temperature;
  for (const size_t token : tokens_)
    probabilities_.push_back(std::exp((x[token] - greatest) / temperature));
  const double sum = std::accumulate(probabilities_.begin(), probabilities_.end(), 0.0);
  for (double& probability : probabilities_) probability /= sum;
  // Softmax's own error, and that of rounding logit / temperature.
  error_ = std::min(0x1p-18 + 0x1p-21 * std::fabs(greatest / temperature), 1.0);
}

size_t Distribution::RankFor(double draw, double slack) const {
  size_t kept = 0;
  double total = 0;
  const double least = sampling_.min_p * probabilities_[0] * (1 - 2 * slack);
  do {
    total += probabilities_[kept++];
  } while (kept < tokens_.size() && probabilities_[kept] > 0 && probabilities_[kept] >= least &&
           (sampling_.top_p == 1 || total < sampling_.top_p * (1 + slack)));
  size_t rank = 0;
  for (double sum = probabilities_[0]; rank + 1 < kept && sum <= draw * total * (1 + slack);)
    sum += probabilities_[++rank];
  return rank;
}

bool Distribution::Allows(float draw, size_t token) const {
  const auto rank =
      static_cast<size_t>(std::find(tokens_.begin(), tokens_.end(), token) - tokens_.begin());
  if (error_ == 1) return rank < tokens_.size();
  return rank >= RankFor(draw, -error_) && rank <= RankFor(draw, error_);
}

}  // namespace lutra::test
