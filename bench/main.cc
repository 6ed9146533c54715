#include <cstdio>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>

#include "bench/chart.h"
#include "bench/isa_cap.h"
#include "bench/suites.h"

namespace lutra::bench {
namespace {

constexpr char kUsage[] =
    R"(usage: tools/benchmark [OPTION...]           the elementwise operators, beside XNNPACK
       tools/benchmark families [REGEX...]   masks, data movement, reductions, softmax, norms, RoPE,
                                             pooling, quantization, layers, batched products and
                                             attention; it has a --help of its own
       tools/benchmark ordering [REGEX...]   sort and its kin, beside vqsort, NumPy and PyTorch
       tools/benchmark models                three pretrained CNNs, whole
       tools/benchmark python                what the Python package adds to a call
       tools/benchmark scale                 each family's time and memory at ten times the size
       tools/benchmark cliffs                the slowest of many random calls from Python, beside
                                             NumPy and PyTorch; it has a --help of its own
       tools/benchmark executorch            whole models in ExecuTorch, beside its stock kernels
       tools/benchmark arm FOLDER            packs the first of these for an AArch64 board

Times Lutra, XNNPACK and a copy loop in turns. The ratio is Lutra's speed over the faster peer's.
A mean counts each of Lutra's kernels once, however many cells run it.
LUTRA_MAX_ISA=avx2 in the environment caps both Lutra and the peers at AVX2.

  --xnnpack LIBRARY,HEADER  one more peer: a shared XNNPACK library and its xnnpack.h
  --suites NAME,...         of unary and binary (the default), eager, create, strided, unaligned,
                            memory, peak, scaling and fused
  --sizes N,...             elements, for the unary, memory, scaling and fused suites
  --threads N,...           for the unary and scaling suites
  --filter TEXT,...         only the cells whose names contain one of these
  --cells vectorized        only the cells in which a peer runs a vector kernel (default: all)
  --chart FILE.svg          draws the ratios
)";

std::vector<std::string> Split(const std::string& list) {
  std::vector<std::string> items;
  std::istringstream stream(list);
  for (std::string item; std::getline(stream, item, ',');) items.push_back(item);
  return items;
}

std::vector<size_t> Counts(const std::string& list) {
  std::vector<size_t> counts;
  for (const std::string& item : Split(list)) {
    const size_t count = std::strtoul(item.c_str(), nullptr, 10);
    if (count == 0 || std::to_string(count) != item)
      throw std::runtime_error(item + " is not a positive whole number");
    counts.push_back(count);
  }
  return counts;
}

void Main(const std::vector<std::string>& arguments) {
  const std::map<std::string, void (*)(const Options&)> all_suites = {
      {"unary", UnarySuite},   {"binary", BinarySuite},   {"eager", EagerSuite},
      {"create", CreateSuite}, {"strided", StridedSuite}, {"unaligned", UnalignedSuite},
      {"memory", MemorySuite}, {"peak", PeakSuite},       {"scaling", ScalingSuite},
      {"fused", FusedSuite}};
  std::vector<std::string> suites = {"unary", "binary"};
  std::vector<Result> results;
  std::string chart;
  Options options = {};
  options.results = &results;
  options.libraries.push_back(LoadLutra());
  for (size_t i = 0; i < arguments.size(); i += 2) {
    const std::string& option = arguments[i];
    if (option == "--help") {
      std::printf("%s", kUsage);
      return;
    }
    if (i + 1 == arguments.size()) throw std::runtime_error(option + " needs a value; see --help");
    const std::vector<std::string> items = Split(arguments[i + 1]);
    if (option == "--xnnpack") {
      if (items.size() != 2) throw std::runtime_error("--xnnpack takes LIBRARY,HEADER");
      const bool is_capped = std::string(lutra_isa()) == "avx2";
      if (is_capped && !CapAtAvx2(true))
        throw std::runtime_error("cannot cap the peers: /proc/cpuinfo must list cpuid_fault");
      options.libraries.push_back(LoadXnnpack(items[0], items[1]));
      if (is_capped) CapAtAvx2(false);
    } else if (option == "--suites") {
      suites = items;
    } else if (option == "--sizes") {
      options.sizes = Counts(arguments[i + 1]);
    } else if (option == "--threads") {
      options.threads = Counts(arguments[i + 1]);
    } else if (option == "--filter") {
      options.filters = items;
    } else if (option == "--cells") {
      options.wants_only_vectorized = arguments[i + 1] == "vectorized";
      if (!options.wants_only_vectorized && arguments[i + 1] != "all")
        throw std::runtime_error("--cells takes vectorized or all");
    } else if (option == "--chart") {
      chart = arguments[i + 1];
    } else {
      throw std::runtime_error("there is no option " + option + "; see --help");
    }
  }
  for (const std::string& suite : suites) {
    if (all_suites.count(suite) == 0)
      throw std::runtime_error("there is no suite " + suite + "; see --help");
  }
  std::printf("%s\n", options.libraries[0]->Name().c_str());
  for (size_t peer = 1; peer < options.libraries.size(); peer++) {
    std::printf("peer %zu: %s\n", peer, options.libraries[peer]->Name().c_str());
  }
  for (const std::string& suite : suites) all_suites.at(suite)(options);
  if (suites.size() > 1) {
    std::printf("\n== the suites together ==\n");
    Summarize(results);
  }
  if (!chart.empty()) WriteChart(chart, results);
}

}  // namespace
}  // namespace lutra::bench

int main(int argc, char** argv) {
  try {
    lutra::bench::Main({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    (void)std::fprintf(stderr, "benchmark: %s\n", error.what());
    return 1;
  }
  return 0;
}
