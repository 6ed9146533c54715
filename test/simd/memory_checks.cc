// Loads and stores, against the guard pages.
#include <cstring>
#include <numeric>

#include "test/simd/check.h"

namespace lutra::test::simd {
namespace {

constexpr uint8_t kUntouched = 0xEE;

Lanewise Copy(size_t size) {
  return Lanewise({Integers(size)}, size).Against([](const Lane& lane) { return lane.x[0]; });
}

// None is 0 or kUntouched.
Bytes Counting(size_t size) {
  Bytes bytes(size);
  std::iota(bytes.begin(), bytes.end(), 100);
  return bytes;
}

void CheckPut(const Probe& probe) {
  Copy(4).ForEach({{false}})(probe);
  // Streaming needs alignment.
  const Bytes x = RandomBytes(4 * probe.block);
  const GuardedBuffer buffer(x.size());
  for (const Edge edge : {Edge::kStart, Edge::kEnd}) {
    uint8_t* y = buffer.At(edge, x.size());
    probe.Call({x.data()}, y, {true});
    EXPECT_EQ(Bytes(y, y + x.size()), x);
  }
}

// Of each size below the register's, which is a vector's where `width` is 0.
auto PartialLoad(size_t width) {
  return [=](const Probe& probe) {
    const size_t whole = width ? width : probe.block;
    const GuardedBuffer buffer(2 * whole);
    for (const Edge edge : {Edge::kStart, Edge::kEnd}) {
      for (size_t size = 0; size < whole; size++) {
        std::memset(buffer.At(edge, 2 * whole), kUntouched, 2 * whole);
        Bytes expected = Counting(size), y(whole, kUntouched);
        std::copy(expected.begin(), expected.end(), buffer.At(edge, size));
        probe.Call({buffer.At(edge, size)}, y.data(), {static_cast<int32_t>(size)});
        expected.resize(whole);
        EXPECT_EQ(y, expected);
      }
    }
  };
}

auto PartialStore(size_t width) {
  return [=](const Probe& probe) {
    const size_t whole = width ? width : probe.block;
    const GuardedBuffer buffer(whole);
    const Bytes x = Counting(whole);
    for (const Edge edge : {Edge::kStart, Edge::kEnd}) {
      for (size_t size = 0; size < whole; size++) {
        uint8_t *around = buffer.At(edge, whole), *y = buffer.At(edge, size);
        std::memset(around, kUntouched, whole);
        probe.Call({x.data()}, y, {static_cast<int32_t>(size)});
        Bytes expected(whole, kUntouched);
        std::copy_n(x.begin(), size, expected.begin() + (y - around));
        EXPECT_EQ(Bytes(around, around + whole), expected);
      }
    }
  };
}

void CheckPrefetch(const Probe& probe) {
  const GuardedBuffer buffer(1);
  uint8_t* last = buffer.At(Edge::kEnd, 1);
  *last = kUntouched;
  probe.Call({last}, nullptr);
  probe.Call({last + 1}, nullptr);
  EXPECT_EQ(*last, kUntouched);
}

// The lanes after the mask's last lie in the guard page.
auto Masked(bool stores) {
  return [=](const Probe& probe) {
    const GuardedBuffer buffer(4 * probe.lanes);
    Random random(1);
    for (const Words& mask : MaskCases(probe.lanes)) {
      const size_t count = mask.rend() - std::find(mask.rbegin(), mask.rend(), ~0u);
      auto* memory = reinterpret_cast<uint32_t*>(buffer.At(Edge::kEnd, 4 * count));
      const Words before = RandomWords(random, count);
      std::copy(before.begin(), before.end(), memory);
      Words lanes = RandomWords(random, probe.lanes),
            expected = stores ? before : Words(probe.lanes);
      for (size_t i = 0; i < count; i++) {
        if (mask[i]) expected[i] = stores ? lanes[i] : before[i];
      }
      probe.Call({stores ? lanes.data() : memory, mask.data()}, stores ? memory : lanes.data());
      EXPECT_EQ(stores ? Words(memory, memory + count) : lanes, expected);
    }
  };
}

std::vector<Check> Checks() {
  return {
      {"u8_load", Copy(1)},
      {"u16_load", Copy(2)},
      {"u32_load", Copy(4)},
      {"i32_load", Copy(4)},
      {"u8_store", Copy(1)},
      {"u16_store", Copy(2)},
      {"u32_store", Copy(4)},
      {"i32_store", Copy(4)},
      {"u32_put", CheckPut},
      {"u8_load_partial", PartialLoad(0)},
      {"u8_store_partial", PartialStore(0)},
      {"load_low_bytes", PartialLoad(4)},
      {"store_low_bytes", PartialStore(8)},
      {"prefetch", CheckPrefetch},
      {"i32_load_masked", Masked(false), X86},
      {"i32_store_masked", Masked(true), X86},
  };
}

const Topic kTopic("memory", Checks);

}  // namespace
}  // namespace lutra::test::simd
