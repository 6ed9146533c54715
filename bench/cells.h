// The cells that several suites have.
#pragma once

#include "bench/arena.h"
#include "bench/table.h"

namespace lutra::bench {

// Those that the options want. XNNPACK has no bool, which is left to bench/families.
std::vector<Unary> Unaries(const Options& options);
std::vector<Binary> Binaries(const Options& options);

// Each fills the arena with inputs like a model's.
Cell UnaryCell(const Unary& unary, Rows rows, Arena& arena);
Cell BinaryCell(const Binary& binary, const Shape& a, const Shape& b, Arena& arena);

}  // namespace lutra::bench
