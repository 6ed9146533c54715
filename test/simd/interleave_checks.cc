// The primitives of interleave.h, against plain loops.
#include <algorithm>

#include "test/simd/check.h"

namespace lutra::test::simd {
namespace {

constexpr uint8_t kNoByte = 0x80, kUntouched = 0xA5;

int VectorSize(const Probe& probe) { return static_cast<int>(probe.block); }
int SegmentSize(const Probe& probe) { return static_cast<int>(probe.segment); }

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
  const int whole = VectorSize(probe);
  for (const int size : {1, 16, whole / 3, whole - 1, whole}) {
    for (const int first : {0, (whole - size) / 2, whole - size}) {
      for (const int after : {0, 1, 90, whole - 1, whole, whole - size})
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

auto Zips(int most_vectors) {
  return [=](const Probe& probe) {
    const size_t size = probe.block, segment = probe.segment;
    for (int count = 2; count <= most_vectors; count *= 2) {
      for (int piece = 1; count * piece <= SegmentSize(probe); piece *= 2) {
        ExpectMoves(probe, 1, count * size, {count, piece}, [=](size_t i) {
          const size_t start = i % size / segment * segment,
                       place = i / size * segment + i % segment;
          return place / piece % count * size + start + place / piece / count * piece + i % piece;
        });
      }
    }
  };
}

// Which piece of a vector is dealt to place i.
size_t Dealt(const Probe& probe, size_t piece, size_t i) {
  const size_t in_segment = probe.segment / piece;
  return i % in_segment * (probe.block / probe.segment) + i / in_segment;
}

void CheckDeal(const Probe& probe) {
  for (const int piece : {4, 8})
    ExpectMoves(probe, piece, probe.block / piece, {piece},
                [&](size_t i) { return Dealt(probe, piece, i); });
}

// The pair that is split into this lane.
size_t PairIn(const Probe& probe, size_t lane) { return 2 * Dealt(probe, 8, lane / 2) + lane % 2; }

void CheckPairOrder(const Probe& probe) {
  ExpectMoves(probe, 4, probe.lanes, {}, [&](size_t i) { return PairIn(probe, i); });
}

void CheckSplitPairs(const Probe& probe) {
  ExpectMoves(probe, 4, 2 * probe.lanes, {},
              [&](size_t i) { return 2 * PairIn(probe, i % probe.lanes) + i / probe.lanes; });
}

void CheckJoinPairs(const Probe& probe) {
  ExpectMoves(probe, 4, 2 * probe.lanes, {}, [&](size_t i) {
    size_t lane = 0;
    while (PairIn(probe, lane) != i / 2) lane++;
    return i % 2 * probe.lanes + lane;
  });
}

std::vector<Check> Checks() {
  return {
      {"segments_load", CheckLoad, WithVectors},
      {"segment_store", CheckStore, WithVectors},
      {"segments_shuffle", CheckShuffle, WithVectors},
      {"segments_zip", Zips(2), WithVectors},
      {"u16_low_bytes", Moves(1, 1, [](size_t i, size_t) { return 2 * i; }), WithVectors},
      {"u8_zip", Moves(1, 2, [](size_t i, size_t lanes) { return i % 2 * lanes + i / 2; })},
      {"zip_all", Zips(16), WithVectors},
      {"u8_store_piece", CheckStorePiece, WithVectors},
      {"segments_deal", CheckDeal, WithVectors},
      {"f32_in_pair_order", CheckPairOrder},
      {"f32_split_pairs", CheckSplitPairs},
      {"f32_join_pairs", CheckJoinPairs},
  };
}

const Topic kTopic("interleave", Checks);

}  // namespace
}  // namespace lutra::test::simd
