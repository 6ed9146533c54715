// The cells that several suites have.
#pragma once

#include "bench/arena.h"
#include "bench/table.h"

namespace lutra::bench {

// The operators that the options select. XNNPACK has no bool, so bench/families times that.
std::vector<Unary> Unaries(const Options& options);
std::vector<Binary> Binaries(const Options& options);

// Each fills the arena with inputs like a model's.
Cell UnaryCell(const Unary& unary, Rows rows, Arena& arena);
Cell BinaryCell(const Binary& binary, const Shape& a, const Shape& b, Arena& arena);

}  // namespace lutra::bench
