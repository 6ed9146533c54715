// One table of the benchmark: a row for each cell as it is measured, then the summary.
#pragma once

#include <string>
#include <vector>

#include "bench/limits.h"
#include "bench/summary.h"

namespace lutra::bench {

struct Options {
  // Lutra comes first, and then the peers.
  std::vector<std::unique_ptr<Library>> libraries;
  // If these are empty, each suite has its defaults.
  std::vector<size_t> sizes, threads;
  // Only the cells whose names contain one of these, if there are any.
  std::vector<std::string> filters;
  // Only the cells in which a peer runs a vector kernel.
  bool wants_only_vectorized;
  // Every table adds its cells.
  std::vector<Result>* results;

  [[nodiscard]] std::vector<size_t> Sizes(const std::vector<size_t>& usual) const {
    return sizes.empty() ? usual : sizes;
  }
  [[nodiscard]] std::vector<size_t> Threads(const std::vector<size_t>& usual) const {
    return threads.empty() ? usual : threads;
  }
  [[nodiscard]] bool Wants(const std::string& cell) const;
};

struct Cell {
  std::string name;
  // The summary has a mean for each group.
  std::string group;
  // The name of Lutra's kernel. Each kernel counts once in a mean.
  std::string kernel;
  size_t elements;
  Traffic traffic;
  Tensors tensors;
  std::function<Job(const Library&, pthreadpool_t)> prepare;
  // Called only if that peer wins, for a remark on its answers.
  std::function<std::string(const Library&)> inspect = nullptr;
  // Whether a peer runs a vector kernel in this cell. Empty if none can.
  std::function<bool(const Library&)> is_vectorized = nullptr;
};

Contender Enter(const Library& library, const Cell& cell, size_t threads);

class Table {
 public:
  Table(const Options& options, const std::string& title, size_t threads);
  // Returns false if the options leave the cell out.
  bool Measure(const Cell& cell);
  // Lutra's speed on one cell over its speed on another, which adds no row.
  [[nodiscard]] double RelativeSpeed(const Cell& cell, const Cell& baseline) const;
  void Summarize() const { bench::Summarize(results_); }

 private:
  const Options& options_;
  size_t threads_;
  std::vector<Result> results_;
};

}  // namespace lutra::bench
