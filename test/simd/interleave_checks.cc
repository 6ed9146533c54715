// The primitives of interleave.h and byte_pairs.h, against plain loops.
#include <algorithm>

#include "test/simd/check.h"

namespace lutra::test::simd {
namespace {

using Bytes = std::vector<uint8_t>;
using Edge = GuardedBuffer::Edge;

constexpr uint8_t kNoByte = 0x80, kUntouched = 0xA5;

int VectorSize(const Probe& probe) { return static_cast<int>(probe.block); }
int SegmentSize(const Probe& probe) { return probe.isa == "hvx" ? 128 : 16; }

Bytes RandomBytes(int size) {
  static Random random(1);
  Bytes bytes(size);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random.Next() >> 8);
  return bytes;
}

void CheckLoad(const Probe& probe) {
  const GuardedBuffer pages(4096);
  const int size = VectorSize(probe), segment = SegmentSize(probe);
  for (const int stride : {0, 3, segment, 200, -segment, -77}) {
    const int reach = (size / segment - 1) * stride;
    const uint8_t* x =
        pages.EndingWith(RandomBytes(std::abs(reach) + segment)) - std::min(reach, 0);
    Bytes actual(size), expected(size);
    for (int i = 0; i < size; i++) expected[i] = x[i / segment * stride + i % segment];
    probe.Call({x}, actual.data(), {stride});
    EXPECT_EQ(actual, expected) << stride;
  }
}

// The probe writes `size` bytes of a vector from `first` on, `after` bytes before a guard page.
void CheckStoreOf(const Probe& probe, const Numbers& n, int first, int size, int after) {
  static const GuardedBuffer pages(4096);
  constexpr int kBefore = 128;
  const Bytes x = RandomBytes(VectorSize(probe));
  Bytes expected(kBefore + size + after, kUntouched);
  uint8_t* y = pages.EndingWith(expected);
  std::copy_n(&x[first], size, &expected[kBefore]);
  probe.Call({x.data()}, y + kBefore, n);
  EXPECT_EQ(Bytes(y, y + expected.size()), expected) << first << ", " << size << ", " << after;
}

void CheckStore(const Probe& probe) {
  const int segment = SegmentSize(probe);
  for (int i = 0; i < VectorSize(probe) / segment; i++) {
    for (const int after : {0, 5}) CheckStoreOf(probe, {i}, i * segment, segment, after);
  }
}

void CheckStorePiece(const Probe& probe) {
  for (const int size : {1, 16, 37, 127, 128}) {
    for (const int first : {0, (128 - size) / 2, 128 - size}) {
      for (const int after : {0, 1, 90, 127, 128, 128 - size})
        CheckStoreOf(probe, {first, size}, first, size, after);
    }
  }
}

void CheckShuffle(const Probe& probe) {
  const int size = VectorSize(probe), segment = SegmentSize(probe);
  for (int trial = 0; trial < 50; trial++) {
    const Bytes x = RandomBytes(size);
    Bytes index = RandomBytes(size), actual(size), expected(size);
    for (int i = 0; i < size; i++) {
      index[i] = index[i] >= 224 ? kNoByte : index[i] % segment;
      expected[i] = index[i] == kNoByte ? 0 : x[i / segment * segment + index[i]];
    }
    probe.Call({x.data(), index.data()}, actual.data());
    EXPECT_EQ(actual, expected);
  }
}

void CheckZipOf(const Probe& probe, int count, int piece) {
  const int size = VectorSize(probe), segment = SegmentSize(probe);
  const Bytes x = RandomBytes(count * size);
  Bytes actual(x.size()), expected(x.size());
  for (int i = 0; i < count * size; i++) {
    const int vector = i / size, start = i % size / segment * segment, byte = i % segment;
    const int place = (byte / piece * count + vector) * piece + byte % piece;
    expected[place / segment * size + start + place % segment] = x[i];
  }
  probe.Call({x.data()}, actual.data(), {count, piece});
  EXPECT_EQ(actual, expected) << count << " vectors, pieces of " << piece;
}

auto Zips(int most_vectors) {
  return [=](const Probe& probe) {
    for (int count = 2; count <= most_vectors; count *= 2) {
      for (int piece = 1; count * piece <= SegmentSize(probe); piece *= 2)
        CheckZipOf(probe, count, piece);
    }
  };
}

void CheckLowBytes(const Probe& probe) {
  const Bytes x = RandomBytes(2 * VectorSize(probe));
  Bytes actual(x.size() / 2), expected(actual.size());
  for (size_t i = 0; i < expected.size(); i++) expected[i] = x[2 * i];
  probe.Call({x.data()}, actual.data());
  EXPECT_EQ(actual, expected);
}

void CheckByteZip(const Probe& probe) {
  const Bytes x = RandomBytes(2 * VectorSize(probe));
  Bytes actual(x.size()), expected(x.size());
  for (size_t i = 0; i < x.size(); i++) expected[i] = x[i % 2 * probe.block + i / 2];
  probe.Call({x.data()}, actual.data());
  EXPECT_EQ(actual, expected);
}

std::vector<Check> Checks() {
  return {
      {"segments_load", CheckLoad, WithVectors()},
      {"segment_store", CheckStore, WithVectors()},
      {"segments_shuffle", CheckShuffle, WithVectors()},
      {"segments_zip", Zips(2), WithVectors()},
      {"u16_low_bytes", CheckLowBytes, WithVectors()},
      {"u8_zip", CheckByteZip, WithVectors()},
      {"zip_all", Zips(16), WithVectors()},
      {"u8_store_piece", CheckStorePiece, Only({"hvx"})},
  };
}

const Topic kTopic("interleave", Checks);

}  // namespace
}  // namespace lutra::test::simd
