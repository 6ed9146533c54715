// The tensors that every contender reads and writes.
#pragma once

#include <cstdlib>
#include <memory>

#include "bench/library.h"

namespace lutra::bench {

// Three tensors of up to `elements` each, aligned to cache lines but not all to one offset in a
// page, and padded, since XNNPACK reads past its inputs.
class Arena {
 public:
  // If they are not aligned, they start 4, 20 and 36 bytes into a cache line.
  explicit Arena(size_t elements, bool is_aligned = true);

  // Fills a or b with evenly spread values in [low, high], or with any codes.
  void FillA(lutra_datatype type, double low, double high) { Fill(0, type, low, high); }
  void FillB(lutra_datatype type, double low, double high) { Fill(1, type, low, high); }
  [[nodiscard]] Tensors Get() const { return {At(0), At(1), At(2)}; }

 private:
  void Fill(size_t tensor, lutra_datatype type, double low, double high);
  [[nodiscard]] char* At(size_t tensor) const {
    return memory_.get() + tensor * stride_ + (is_aligned_ ? 0 : 4 + 16 * tensor);
  }

  size_t elements_, stride_;
  bool is_aligned_;
  std::unique_ptr<char, decltype(&std::free)> memory_;
};

}  // namespace lutra::bench
