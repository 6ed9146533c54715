#include "bench/arena.h"

#include <algorithm>
#include <cstring>

#include "test/support/inputs.h"

namespace lutra::bench {

constexpr size_t kPage = 4096;

Arena::Arena(size_t elements, bool is_aligned)
    : elements_(elements),
      stride_((elements * 4 / kPage + 2) * kPage - 1024),
      is_aligned_(is_aligned),
      memory_(static_cast<char*>(std::aligned_alloc(kPage, 4 * stride_)), std::free) {
  std::memset(memory_.get(), 0, 4 * stride_);
}

void Arena::Fill(size_t tensor, lutra_datatype type, double low, double high) {
  test::Random random(tensor + 1);
  const size_t period = std::min<size_t>(elements_, 65536), size = test::SizeOf(type);
  for (size_t i = 0; i < period; i++) {
    const uint32_t draw = random.Next();
    const double value = low + (high - low) * 0x1p-32 * draw;
    test::StoreBits(type, At(tensor), i,
                    test::IsCode(type) ? draw >> 24 : test::BitsOf(type, value));
  }
  for (size_t i = period; i < elements_; i += period) {
    std::memcpy(At(tensor) + i * size, At(tensor), std::min(period, elements_ - i) * size);
  }
}

}  // namespace lutra::bench
