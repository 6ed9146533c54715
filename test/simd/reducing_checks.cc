// Lanes of any size, and quads, against plain loops.
#include <cmath>
#include <cstring>
#include <numeric>

#include "test/simd/check.h"

namespace lutra::test::simd {
namespace {

// Extended with their signs.
using Elements = std::vector<int64_t>;

size_t LanesOf(const Probe& probe, size_t size) {
  return probe.lanes == 1 ? 1 : probe.block / size;
}

int64_t Extended(size_t size, uint64_t bits) {
  return static_cast<int64_t>(bits << (64 - 8 * size)) >> (64 - 8 * size);
}

// The first `count` elements that the probe writes, which may be of another size.
Elements ResultOf(const Probe& probe, size_t size, const Elements& operands, size_t result_size,
                  size_t count, const Numbers& n = {}) {
  std::vector<uint64_t> x(64), y(64);
  for (size_t i = 0; i < operands.size(); i++)
    std::memcpy(reinterpret_cast<char*>(x.data()) + i * size, &operands[i], size);
  probe.Call({x.data()}, y.data(), n);
  Elements results(count);
  for (size_t i = 0; i < count; i++) {
    std::memcpy(&results[i], reinterpret_cast<char*>(y.data()) + i * result_size, result_size);
    results[i] = Extended(result_size, results[i]);
  }
  return results;
}

// Each half of an element is often 0, 1, -1 or an end of its range, so that halves are often equal.
Elements SomeElements(Random& random, size_t size, size_t count) {
  const uint64_t top = uint64_t{1} << (4 * size - 1);
  const auto half = [&] {
    const uint64_t choices[] = {0, 1, 2 * top - 1, top, top - 1, random.Next() % (2 * top)};
    return choices[random.Between(0, 5)];
  };
  Elements elements(count);
  for (int64_t& element : elements) {
    const uint64_t upper = half();
    element = Extended(size, upper << 4 * size | half());
  }
  return elements;
}

struct SizedLane {
  size_t size, lanes, index;
  int64_t a, b;
  // The probe has it as two numbers.
  int64_t scalar;
};

using Sizes = std::vector<size_t>;

auto Sized(int64_t (*reference)(const SizedLane&), const Sizes& sizes = {1, 2, 4, 8}) {
  return [=](const Probe& probe) {
    Random random(1);
    for (size_t turn = 0; turn < 800; turn++) {
      const size_t size = sizes[turn % sizes.size()], lanes = LanesOf(probe, size);
      const Elements x = SomeElements(random, size, 2 * lanes);
      const int64_t scalar = SomeElements(random, 8, 1)[0];
      Elements expected(lanes);
      for (size_t i = 0; i < lanes; i++)
        expected[i] = Extended(size, reference({size, lanes, i, x[i], x[lanes + i], scalar}));
      const Numbers n = {static_cast<int32_t>(size), static_cast<int32_t>(scalar >> 32),
                         static_cast<int32_t>(scalar)};
      ASSERT_EQ(ResultOf(probe, size, x, size, lanes, n), expected) << "size " << size;
    }
  };
}

int64_t Sum(const SizedLane& x) { return static_cast<int64_t>(static_cast<uint64_t>(x.a) + x.b); }
int64_t Square(const SizedLane& x) {
  return static_cast<int64_t>(static_cast<uint64_t>(x.a) * x.a);
}
bool IsBelow(const SizedLane& x) { return static_cast<uint64_t>(x.a) < static_cast<uint64_t>(x.b); }

void CheckFirstTrue(const Probe& probe) {
  for (const size_t size : {1, 2, 4, 8}) {
    const size_t lanes = LanesOf(probe, size);
    for (size_t first = 0; first <= lanes; first++) {
      Elements truths(lanes);
      for (size_t i = first; i < lanes; i += 3) truths[i] = -1;
      EXPECT_EQ(ResultOf(probe, size, truths, size, 1, {static_cast<int32_t>(size)})[0],
                Extended(size, first));
    }
  }
}

// Of a vector of all ones, for each count up to `spare` short of all, the probe gives that many.
auto Prefixes(size_t size, size_t spare = 0) {
  return [=](const Probe& probe) {
    const size_t lanes = LanesOf(probe, size);
    for (size_t count = 1; count + spare <= lanes; count++) {
      Elements expected(count, -1);
      expected.resize(lanes);
      EXPECT_EQ(
          ResultOf(probe, size, Elements(lanes, -1), size, lanes, {static_cast<int32_t>(count)}),
          expected);
    }
  };
}

auto WordTotals(bool squares) {
  return [=](const Probe& probe) {
    Random random(1);
    for (int turn = 0; turn < 50; turn++) {
      const Elements x =
          turn == 0 ? Elements(probe.block, -1) : SomeElements(random, 1, probe.block);
      int64_t expected = 0;
      for (const int64_t byte : x) expected += (byte & 255) * (squares ? byte & 255 : 1);
      const Elements words = ResultOf(probe, 1, x, 4, probe.lanes);
      EXPECT_EQ(std::accumulate(words.begin(), words.end(), int64_t{0}), expected);
    }
  };
}

void CheckInterleave(const Probe& probe) {
  ExpectMoves(probe, 2, 2 * probe.block, {},
              [&](size_t i) { return i % 2 == 1 ? kZero : i / 4 + i / 2 % 2 * probe.block / 2; });
}

void CheckFoldedQuad(const Probe& probe) {
  Random random(1);
  for (int turn = 0; turn < 20; turn++) {
    std::vector<float> lanes(probe.lanes);
    for (float& lane : lanes) lane = random.Scale(-4, 4);
    std::vector<float> quad(5, -1);
    probe.Call({lanes.data()}, quad.data());
    for (size_t half = probe.lanes / 2; half >= 4; half /= 2) {
      for (size_t i = 0; i < half; i++) lanes[i] += lanes[i + half];
    }
    EXPECT_EQ(quad, (std::vector<float>{lanes[0], lanes[1], lanes[2], lanes[3], -1}));
  }
}

bool HasNan(const Lane& lane) { return std::isnan(lane.Float(0)) || std::isnan(lane.Float(1)); }

void CheckFastExtreme(const Probe& probe) {
  const bool is_inexact = Probes().at(probe.isa).count("f32_either_is_nan") != 0;
  const auto reference = [=](const Lane& lane) -> uint64_t {
    const float kept = lane.Float(0), x = lane.Float(1);
    if (HasNan(lane)) return is_inexact ? lane.x[0] : FloatBits(NAN);
    if (kept != x) return lane.x[(x < kept) == (lane.n[0] != 0)];
    if (is_inexact) return lane.x[0];
    return lane.n[0] != 0 ? lane.x[0] | lane.x[1] : lane.x[0] & lane.x[1];
  };
  Lanewise({Floats(), Floats()}, 4).Giving(kFp32).Against(reference).ForEach({{0}, {1}})(probe);
}

std::vector<Check> Checks() {
  const Lanewise either_is_nan = Lanewise({Floats(), Floats()}, 4).Against([](const Lane& lane) {
    return HasNan(lane) ? UINT32_MAX : 0;
  });
  using X = const SizedLane&;
  return {
      {"sized_load", Sized([](X x) { return x.a; })},
      {"sized", Sized([](X x) { return x.scalar; })},
      {"sized_sign_bit", Sized([](X x) -> int64_t { return INT64_MIN >> (64 - 8 * x.size); })},
      {"sized_lane_index", Sized([](X x) { return static_cast<int64_t>(x.index); })},
      {"sized_lanes", Sized([](X x) { return static_cast<int64_t>(x.lanes); })},
      {"sized_bytes", Sized([](X x) { return static_cast<int64_t>(x.lanes * x.size); })},
      {"sized_greater", Sized([](X x) { return -int64_t{x.a > x.b}; })},
      {"sized_equal", Sized([](X x) { return -int64_t{x.a == x.b}; })},
      {"sized_is_negative", Sized([](X x) { return x.a >> 63; })},
      {"sized_select", Sized([](X x) { return x.a < 0 ? x.a : x.b; })},
      {"sized_max", Sized([](X x) { return std::max(x.a, x.b); })},
      {"sized_min", Sized([](X x) { return std::min(x.a, x.b); })},
      {"sized_max_unsigned", Sized([](X x) { return IsBelow(x) ? x.b : x.a; }, {1, 2, 4})},
      {"sized_min_unsigned", Sized([](X x) { return IsBelow(x) ? x.a : x.b; }, {1, 2, 4})},
      {"sized_add", Sized(Sum)},
      {"sized_square", Sized(Square, {4, 8})},
      {"bytes_subtract", Sized([](X x) { return x.a - x.b; }, {1})},
      {"sized_first_true", CheckFirstTrue},
      {"sized_store", Prefixes(2)},
      {"sized_load_before", Prefixes(1)},
      {"load_last_bytes", Prefixes(1, 1), WithVectors},
      {"first_bytes", Prefixes(1), WithVectors},
      {"bytes_sum_to_words", WordTotals(false)},
      {"bytes_square_to_words", WordTotals(true)},
      {"bytes_add_products",
       Lanewise({Integers(4), Integers(4), Integers(4)}, 4).Against([](const Lane& lane) {
         uint64_t sum = lane.x[0];
         for (int shift = 0; shift < 32; shift += 8)
           sum += (lane.x[1] >> shift & 255) * (lane.x[2] >> shift & 255);
         return sum;
       }),
       [](const Probe& probe) { return probe.isa == "neondot"; }},
      {"u16_interleave_to_words", CheckInterleave},
      {"opaque_address", [](const Probe& probe) { EXPECT_EQ(probe.Result({0}, 1), Words{1}); }},
      {"i32_zip_quads",
       Moves(4, 2,
             [](size_t i, size_t lanes) {
               return i % 2 * lanes + i % lanes / 4 * 4 + i / lanes * 2 + i % 4 / 2;
             }),
       WithVectors},
      {"quad_load",
       [](const Probe& probe) { ExpectMoves(probe, 4, 4, {}, [](size_t i) { return i + 1; }); },
       WithFloatVectors},
      {"f32_from_quads", Moves(4, 1, [](size_t i, size_t) { return i; }), WithFloatVectors},
      {"f32_store_folded_quad", CheckFoldedQuad, WithFloatVectors},
      {"f32_fast_extreme", CheckFastExtreme, WithFloatVectors},
      {"quad_fast_extreme", CheckFastExtreme, WithFloatVectors},
      {"f32_either_is_nan", either_is_nan, X86},
      {"quad_either_is_nan", either_is_nan, X86},
      {"f32_equal_bits", Lanewise({Floats(), Floats()}, 4).Against([](const Lane& lane) {
         return lane.Float(0) == lane.Float(1);
       }),
       X86},
  };
}

const Topic kTopic("reducing", Checks);

}  // namespace
}  // namespace lutra::test::simd
