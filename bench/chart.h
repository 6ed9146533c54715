// Draws every cell's ratio.
#pragma once

#include <string>
#include <vector>

#include "bench/summary.h"

namespace lutra::bench {

// An SVG with a row of dots for each group, on a logarithmic scale. Throws std::runtime_error.
void WriteChart(const std::string& path, const std::vector<Result>& results);

}  // namespace lutra::bench
