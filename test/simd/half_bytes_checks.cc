// The block loop on elements of 4 bits, at every length and against the guard pages.
#include <cstring>

#include "test/simd/check.h"

namespace lutra::test::simd {
namespace {

void CheckHalfBytes(const Probe& probe) {
  const size_t most = 6 * probe.block + 1;
  const GuardedBuffer wide(4 * most), narrow(most);
  Random random(1);
  for (const auto edge : {GuardedBuffer::Edge::kStart, GuardedBuffer::Edge::kEnd}) {
    for (size_t count = 1; count <= most; count++) {
      auto* words = reinterpret_cast<uint32_t*>(wide.At(edge, 4 * count));
      uint8_t* bytes = narrow.At(edge, (count + 1) / 2);
      Words inverted(count);
      for (size_t i = 0; i < count; i++) inverted[i] = 15 - (words[i] = random.Between(0, 15));
      probe.Call({words}, bytes, {static_cast<int32_t>(count), true});
      ASSERT_EQ(bytes[0] & 15u, inverted[0]);
      ASSERT_TRUE(count % 2 == 0 || bytes[count / 2] < 16) << count;
      probe.Call({bytes}, words, {static_cast<int32_t>(count), false});
      ASSERT_EQ(Words(words, words + count), inverted);
    }
  }
}

std::vector<Check> Checks() { return {{"map_block", CheckHalfBytes}}; }

const Topic kTopic("half_bytes", Checks);

}  // namespace
}  // namespace lutra::test::simd
