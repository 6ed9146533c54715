#include "bench/summary.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>

#include "bench/words.h"

namespace lutra::bench {
namespace {

using RatiosByKernel = std::map<std::string, std::vector<double>>;

double GeometricMean(const std::vector<double>& values) {
  double log_sum = 0;
  for (const double value : values) log_sum += std::log(value);
  return std::exp(log_sum / static_cast<double>(values.size()));
}

// Otherwise the table kernel, which serves dozens of cells, would outweigh the rest.
std::vector<double> OneForEachKernel(const RatiosByKernel& kernels) {
  std::vector<double> figures;
  for (const auto& [kernel, ratios] : kernels) figures.push_back(GeometricMean(ratios));
  return figures;
}

bool IsTranscendental(const std::string& name) {
  const size_t end = std::min(name.find('_'), name.size());
  return name.substr(end) == "_fp32_fp32" &&
         IsAmong(name.substr(0, end), "exp log tanh sigmoid gelu elu sine cosine");
}

void PrintGroup(const std::string& group, const RatiosByKernel& kernels) {
  std::vector<double> cells, figures = OneForEachKernel(kernels);
  for (const auto& [kernel, ratios] : kernels)
    cells.insert(cells.end(), ratios.begin(), ratios.end());
  std::sort(figures.begin(), figures.end());
  std::printf(
      "%-22s %3zu kernels: geometric mean %5.2fx, median %5.2fx; lowest of %3zu cells %5.2fx\n",
      group.c_str(), figures.size(), GeometricMean(figures), figures[figures.size() / 2],
      cells.size(), *std::min_element(cells.begin(), cells.end()));
}

}  // namespace

void Summarize(const std::vector<Result>& results) {
  if (results.empty()) return;
  std::map<std::string, RatiosByKernel> groups;
  for (const Result& result : results) {
    const auto add = [&](const std::string& group, double ratio) {
      groups[group][result.kernel].push_back(ratio);
    };
    add("all", result.ratio);
    add(result.group, result.ratio);
    if (result.is_peer_vectorized) add("peer's vector kernels", result.ratio);
    if (IsTranscendental(result.name)) add("fp32 transcendental", result.ratio);
    add("over the copy loop", result.share_of_copy);
  }
  for (const auto& [group, kernels] : groups) PrintGroup(group, kernels);
  std::printf("below 0.95x:");
  size_t losses = 0;
  for (const Result& result : results) {
    if (result.ratio >= 0.95) continue;
    std::printf(" %s (%.2f)", result.name.c_str(), result.ratio);
    losses++;
  }
  std::printf("%s\n", losses == 0 ? " none" : "");
}

std::string Headline(const std::vector<Result>& results) {
  RatiosByKernel kernels;
  for (const Result& result : results) {
    if (result.is_peer_vectorized) kernels[result.kernel].push_back(result.ratio);
  }
  if (kernels.empty()) return "Lutra's speed over XNNPACK's, in each cell";
  char text[128];
  (void)std::snprintf(text, sizeof text,
                      "Lutra over XNNPACK's vector kernels: %.2fx, as the geometric mean of %zu "
                      "kernels. Each dot is one cell.",
                      GeometricMean(OneForEachKernel(kernels)), kernels.size());
  return text;
}

}  // namespace lutra::bench
