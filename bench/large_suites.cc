// The suites in which speed is limited by memory, the vector units or the number of cores.
#include <algorithm>
#include <cstdio>

#include "bench/cells.h"
#include "bench/suites.h"
#include "bench/words.h"
#include "test/support/inputs.h"

namespace lutra::bench {
namespace {

constexpr size_t kCached = 16384;

// Makes the cell for any number of elements.
using Sized = std::function<Cell(size_t, Arena&)>;

std::vector<Sized> DenseCells(const Options& options) {
  std::vector<Sized> cells;
  for (const Unary& unary : Unaries(options))
    cells.emplace_back([=](size_t n, Arena& arena) { return UnaryCell(unary, {1, n, n}, arena); });
  for (const Binary& binary : Binaries(options)) {
    if (binary.flags == 0)
      cells.emplace_back(
          [=](size_t n, Arena& arena) { return BinaryCell(binary, {n}, {n}, arena); });
  }
  return cells;
}

double Speed(const Library& library, const Cell& cell) {
  const Job job = cell.prepare(library, nullptr);
  return job ? static_cast<double>(cell.elements) / Race({{[&] { job(nullptr); }}}, 3)[0] : 0;
}

}  // namespace

// A cell is bound by memory if Lutra and a peer both run in cache at twice a large copy's speed.
void MemorySuite(const Options& options) {
  for (const size_t size : options.Sizes({16777216})) {
    Arena small(kCached), large(size);
    const Traffic bytes = {1, 0, 1};
    const std::vector<double> copies = Race(CopyLoops(4 * size, bytes, large.Get()));
    const double bytes_per_ns =
        8.0 * static_cast<double>(size) / *std::min_element(copies.begin(), copies.end());
    Table table(options, "memory-bound cells, " + std::to_string(size) + " elements", 1);
    for (const Sized& make : DenseCells(options)) {
      const Cell cached = make(kCached, small);
      const double least =
          2 * bytes_per_ns /
          static_cast<double>(cached.traffic.a + cached.traffic.b + cached.traffic.y);
      const auto outruns_memory = [&](const auto& library) {
        return Speed(*library, cached) >= least;
      };
      if (outruns_memory(options.libraries[0]) &&
          std::any_of(options.libraries.begin() + 1, options.libraries.end(), outruns_memory))
        table.Measure(make(size, large));
    }
    table.Summarize();
  }
}

void PeakSuite(const Options& options) {
  if (PeakLanes() == 0) return;
  std::printf(
      "\n== fp32 in cache: the time for one vector, in multiply-adds at the peak rate ==\n");
  constexpr size_t kElements = 2048;
  Arena arena(kElements);
  for (const Unary& unary : Unaries(options)) {
    if (unary.input != test::kFp32 || unary.output != test::kFp32) continue;
    const Job job =
        UnaryCell(unary, {1, kElements, kElements}, arena).prepare(*options.libraries[0], nullptr);
    const std::vector<double> times = Race({{[&] { job(nullptr); }}, {RunAtPeak}});
    std::printf(
        "%-44s%9.1f\n", NameOf(unary).c_str(),
        times[0] / kElements * static_cast<double>(PeakLanes()) / (times[1] / kPeakInstructions));
  }
}

void ScalingSuite(const Options& options) {
  const Library& lutra = *options.libraries[0];
  const std::vector<size_t> sizes =
      options.Sizes({1024, 4096, 16384, 65536, 262144, 1048576, 4194304});
  Arena arena(*std::max_element(sizes.begin(), sizes.end()));
  for (const size_t threads : options.Threads({2, 8})) {
    std::printf("\n== Lutra's speed on %zu threads over its speed on one ==\n%-28s", threads,
                "elements");
    for (const size_t size : sizes) std::printf("%9zu", size);
    for (const Sized& make : DenseCells(options)) {
      const std::string name = make(1, arena).name;
      const std::string usual =
          "abs_fp32_fp32 exp_fp32_fp32 gelu_fp32_fp32 sine_fp16_fp16 clamp_qint8_qint8 "
          "sigmoid_qint8_qint8 convert_fp32_qint8 add_fp32 add_qint8 pow_fp32";
      if (options.filters.empty() && !IsAmong(name, usual)) continue;
      std::printf("\n%-28s", name.c_str());
      for (const size_t size : sizes) {
        const Cell cell = make(size, arena);
        const std::vector<double> times =
            Race({Enter(lutra, cell, 1), Enter(lutra, cell, threads)});
        std::printf("%8.2fx", times[0] / times[1]);
      }
    }
    std::printf("\n");
  }
}

}  // namespace lutra::bench
