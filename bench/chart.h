// Draws every cell's ratio.
#pragma once

#include <string>
#include <vector>

namespace lutra::bench {

struct Result {
  std::string name, group;
  // Lutra's speed over the faster peer's, and over the best copy loop's.
  double ratio, share_of_copy;
  // Whether XNNPACK has a vector kernel for it, and rows long enough to use it.
  bool is_peer_vectorized;
};

// An SVG with a row of dots for each group, on a logarithmic scale. Throws std::runtime_error.
void WriteChart(const std::string& path, const std::vector<Result>& results);

}  // namespace lutra::bench
