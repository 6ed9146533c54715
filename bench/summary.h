// The means of the cells' ratios. Cells that run one of Lutra's kernels are first combined into
// one figure, by geometric mean.
#pragma once

#include <string>
#include <vector>

namespace lutra::bench {

struct Result {
  std::string name, group, kernel;
  // Lutra's speed over the faster peer's, and over the best copy loop's.
  double ratio, share_of_copy;
  // Whether XNNPACK has a vector kernel for it, and rows long enough to use it.
  bool is_peer_vectorized;
};

// Prints the means of each group, and the cells that Lutra loses.
void Summarize(const std::vector<Result>& results);

// A sentence with the mean of the cells where XNNPACK has a vector kernel.
std::string Headline(const std::vector<Result>& results);

}  // namespace lutra::bench
