#include "bench/table.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "bench/timing.h"

namespace lutra::bench {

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

bool Table::Measure(const Cell& cell) {
  const bool is_peer_vectorized =
      cell.is_vectorized &&
      std::any_of(options_.libraries.begin() + 1, options_.libraries.end(), [&](const auto& peer) {
        return cell.is_vectorized(*peer) && cell.prepare(*peer, nullptr);
      });
  if (options_.wants_only_vectorized && !is_peer_vectorized) return false;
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
    results_.push_back({cell.name, cell.group, cell.kernel, *best_peer / times[0],
                        times.back() / times[0], is_peer_vectorized});
    options_.results->push_back(results_.back());
    std::printf("%8.2fx", results_.back().ratio);
    if (results_.back().ratio < 1 && cell.inspect) {
      std::printf("  %s", cell.inspect(*options_.libraries[best_peer - times.begin()]).c_str());
    }
  }
  std::printf("\n");
  (void)std::fflush(stdout);
  return true;
}

double Table::RelativeSpeed(const Cell& cell, const Cell& baseline) const {
  const Library& lutra = *options_.libraries[0];
  const std::vector<double> times =
      Race({Enter(lutra, cell, threads_), Enter(lutra, baseline, threads_)});
  return times[1] / times[0] * static_cast<double>(cell.elements) /
         static_cast<double>(baseline.elements);
}

}  // namespace lutra::bench
