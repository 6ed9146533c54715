#include "bench/table.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>

#include "bench/timing.h"

namespace lutra::bench {
namespace {

double GeometricMean(const std::vector<double>& values) {
  double log_sum = 0;
  for (const double value : values) log_sum += std::log(value);
  return std::exp(log_sum / static_cast<double>(values.size()));
}

bool IsTranscendental(const std::string& name) {
  const std::string names = " exp log tanh sigmoid gelu elu sine cosine ";
  const size_t end = name.find('_');
  return name.substr(std::min(end, name.size())) == "_fp32_fp32" &&
         names.find(" " + name.substr(0, end) + " ") != std::string::npos;
}

}  // namespace

Contender Enter(const Library& library, const Cell& cell, size_t threads) {
  const auto pool = std::make_shared<pthreadpool_t>(nullptr);
  Contender contender;
  if (threads > 1) {
    contender.enter = [=, &library] { *pool = library.CreatePool(threads); };
    contender.leave = [=, &library] { library.DestroyPool(*pool); };
  }
  contender.enter();
  if (const Job job = cell.prepare(library, *pool)) contender.run = [=] { job(*pool); };
  contender.leave();
  // A new thread may start on the caller's core, and stays there until the scheduler's next rounds.
  if (threads > 1) contender.settle_ns = 2e7;
  return contender;
}

bool Options::Wants(const std::string& cell) const {
  return filters.empty() ||
         std::any_of(filters.begin(), filters.end(), [&](const std::string& filter) {
           return cell.find(filter) != std::string::npos;
         });
}

Table::Table(const Options& options, const std::string& title, size_t threads)
    : options_(options), threads_(threads) {
  std::printf("\n== %s, %zu thread%s ==\n%-44s%9s", title.c_str(), threads, threads == 1 ? "" : "s",
              "elements per ns", "Lutra");
  for (size_t peer = 1; peer < options.libraries.size(); peer++) std::printf("   peer %zu", peer);
  std::printf("%9s%9s\n", "copy", "ratio");
}

void Table::Measure(const Cell& cell) {
  std::vector<Contender> contenders;
  for (const auto& library : options_.libraries)
    contenders.push_back(Enter(*library, cell, threads_));
  for (const Contender& copy : CopyLoops(cell.elements, cell.traffic, cell.tensors))
    contenders.push_back(copy);
  std::vector<double> times = Race(contenders);
  const auto copies = times.begin() + static_cast<ptrdiff_t>(options_.libraries.size());
  *copies = *std::min_element(copies, times.end());
  times.erase(copies + 1, times.end());

  std::printf("%-44s", cell.name.c_str());
  const auto elements = static_cast<double>(cell.elements);
  for (const double time : times)
    std::isinf(time) ? std::printf("%9s", "-") : std::printf("%9.3f", elements / time);
  const auto best_peer = std::min_element(times.begin() + 1, times.end() - 1);
  if (best_peer != times.end() - 1 && !std::isinf(*best_peer)) {
    results_.push_back({cell.name, cell.group, *best_peer / times[0], times.back() / times[0],
                        cell.is_peer_vectorized});
    options_.results->push_back(results_.back());
    std::printf("%8.2fx", results_.back().ratio);
    if (results_.back().ratio < 1 && cell.inspect) {
      std::printf("  %s", cell.inspect(*options_.libraries[best_peer - times.begin()]).c_str());
    }
  }
  std::printf("\n");
  (void)std::fflush(stdout);
}

double Table::RelativeSpeed(const Cell& cell, const Cell& baseline) const {
  const Library& lutra = *options_.libraries[0];
  const std::vector<double> times =
      Race({Enter(lutra, cell, threads_), Enter(lutra, baseline, threads_)});
  return times[1] / times[0] * static_cast<double>(cell.elements) /
         static_cast<double>(baseline.elements);
}

void Summarize(const std::vector<Result>& results) {
  if (results.empty()) return;
  std::map<std::string, std::vector<double>> groups;
  for (const Result& result : results) {
    for (const std::string& group : {std::string("all"), result.group})
      groups[group].push_back(result.ratio);
    if (result.is_peer_vectorized) groups["peer's vector kernels"].push_back(result.ratio);
    if (IsTranscendental(result.name)) groups["fp32 transcendental"].push_back(result.ratio);
    groups["over the copy loop"].push_back(result.share_of_copy);
  }
  for (auto& [group, values] : groups) {
    std::sort(values.begin(), values.end());
    std::printf("%-22s %3zu cells: geometric mean %5.2fx, median %5.2fx, lowest %5.2fx\n",
                group.c_str(), values.size(), GeometricMean(values), values[values.size() / 2],
                values[0]);
  }
  std::printf("below 0.95x:");
  for (const Result& result : results) {
    if (result.ratio < 0.95) std::printf(" %s (%.2f)", result.name.c_str(), result.ratio);
  }
  std::printf("%s\n", groups["all"][0] < 0.95 ? "" : " none");
}

}  // namespace lutra::bench
