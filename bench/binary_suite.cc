#include <cstdio>

#include "bench/cells.h"
#include "bench/suites.h"

namespace lutra::bench {
namespace {

constexpr size_t kOutputs = 16384;

struct Layout {
  const char* name;
  Shape a, b;
  bool has_short_rows;
};

}  // namespace

void BinarySuite(const Options& options) {
  // Same-shape first, since the short rows are measured against it.
  const Layout layouts[] = {
      {"same", {kOutputs}, {kOutputs}, false},
      {"scalar", {kOutputs}, {1}, false},
      {"[N,3]+[3]", {kOutputs / 3, 3}, {3}, true},
      {"[N,4]+[N,1]", {kOutputs / 4, 4}, {kOutputs / 4, 1}, true},
      {"NHWC+[C]", {1, 16, 16, 64}, {64}, false},
  };
  Arena arena(kOutputs);
  Table table(options, "binary, 16384 outputs", 1);
  std::string slow_rows;
  double lowest_share = 1;
  for (const Binary& binary : Binaries(options)) {
    const auto cell_for = [&](const Layout& layout) {
      Cell cell = BinaryCell(binary, layout.a, layout.b, arena);
      cell.name += std::string(" ") + layout.name;
      if (&layout != layouts) cell.group = std::string("binary ") + layout.name;
      if (layout.has_short_rows) cell.is_vectorized = nullptr;
      return cell;
    };
    for (const Layout& layout : layouts) {
      const Cell cell = cell_for(layout);
      if (!table.Measure(cell)) continue;
      // XNNPACK has no framework arithmetic, and the layouts do not depend on it.
      if (binary.flags != 0) break;
      if (!layout.has_short_rows) continue;
      const double share = table.RelativeSpeed(cell, cell_for(layouts[0]));
      lowest_share = std::min(lowest_share, share);
      if (share < 0.6)
        slow_rows += " " + cell.name + " (" + std::to_string(static_cast<int>(100 * share)) + "%)";
    }
  }
  table.Summarize();
  if (options.wants_only_vectorized) return;
  std::printf("short rows run at %.0f%% or more of Lutra's same-shape speed; below 60%%:%s\n",
              100 * lowest_share, slow_rows.empty() ? " none" : slow_rows.c_str());
}

}  // namespace lutra::bench
