#include "test/operators/movement/check.h"

namespace lutra::test::movement {
namespace {

constexpr lutra_pad_mode kConstant = lutra_pad_mode_constant, kReflect = lutra_pad_mode_reflect,
                         kEdge = lutra_pad_mode_edge, kWrap = lutra_pad_mode_wrap;
constexpr lutra_pad_mode kPadModes[] = {kConstant, kReflect, kEdge, kWrap};

TEST(PadModes, KnownValues) {
  const auto pad = [](lutra_pad_mode mode, const Bytes& x, ptrdiff_t before, ptrdiff_t after) {
    const size_t extent = x.size();
    const uint8_t zero = 0;
    Bytes y(extent + before + after);
    EXPECT_TRUE(Succeeds(lutra_run_pad_nd(mode, 1, mode == kConstant ? &zero : nullptr, 0, 1,
                                          &extent, &before, &after, x.data(), y.data(), nullptr)));
    return y;
  };
  EXPECT_EQ(pad(kReflect, {1, 2, 3}, 4, 0), (Bytes{1, 2, 3, 2, 1, 2, 3}));
  EXPECT_EQ(pad(kEdge, {1, 2, 3}, 4, 0), (Bytes{1, 1, 1, 1, 1, 2, 3}));
  EXPECT_EQ(pad(kWrap, {1, 2, 3}, 4, 0), (Bytes{3, 1, 2, 3, 1, 2, 3}));
  EXPECT_EQ(pad(kConstant, {1, 2, 3, 4}, -1, 2), (Bytes{2, 3, 4, 0, 0}));
  EXPECT_EQ(pad(kReflect, {1, 2, 3, 4}, -2, 3), (Bytes{3, 4, 3, 2, 1}));
  EXPECT_EQ(pad(kWrap, {1, 2, 3, 4}, -2, 3), (Bytes{3, 4, 3, 4, 3}));
  EXPECT_EQ(pad(kReflect, {7}, 1, 2), (Bytes{7, 7, 7, 7}));
}

TEST(PadModes, AnyShape) {
  Random random(1);
  for (size_t trial = 0; trial < Draws(1600, 25); trial++) {
    const auto rank = static_cast<size_t>(random.Between(0, trial % 9 == 0 ? LUTRA_MAX_DIMS : 4));
    ModePad job(kPadModes[trial / 4 % 4], kSizes[trial % 4],
                RandomShape(random, rank, rank > 4 ? 30 : 300), Strides(rank), Strides(rank));
    const int most = rank > 4 ? 1 : rank > 2 ? 3 : 20;
    for (size_t d = 0; d < rank; d++) {
      if (job.pad_mode == kConstant && random.Between(0, 30) == 0) job.shape[d] = 0;
      int spare = static_cast<int>(job.shape[d]) - (job.pad_mode == kWrap);
      for (ptrdiff_t* count : {&job.before[d], &job.after[d]}) {
        const int drawn = random.Between(0, 1) * random.Between(-std::min(spare, most), most);
        *count = drawn;
        spare += std::min(drawn, 0);
      }
    }
    ASSERT_TRUE(IsRight(job)) << lutra_pad_mode_name(job.pad_mode)
                              << testing::PrintToString(std::tie(job.shape, job.before, job.after));
  }
}

TEST(PadModes, OnPools) {
  for (const lutra_pad_mode mode : kPadModes) {
    for (const ModePad& job :
         Sampled<ModePad>({ModePad(mode, 8, {4, 90, 31, 8}, {0, 2, 3, 0}, {0, -3, 2, 0}),
                           ModePad(mode, 8, {30001}, {70001}, {-7}),
                           ModePad(mode, 8, {25001, 3}, {0, -1}, {0, 2})},
                          3))
      ASSERT_TRUE(IsRightOnPools(job));
  }
}

TEST(PadModes, Refuses) {
  EXPECT_TRUE(IsRefused(ModePad(static_cast<lutra_pad_mode>(4)), "mode is 4"));
  EXPECT_TRUE(IsRefused(ModePad(kEdge, 4, {2}, {}, {1}), "before is NULL"));
  EXPECT_TRUE(IsRefused(ModePad(kEdge, 4, {3}, {-2}, {-2}), "at most the 3 elements"));
  EXPECT_TRUE(IsRefused(ModePad(kEdge, 4, {3}, {PTRDIFF_MIN}, {0}), "at most the 3 elements"));
  EXPECT_TRUE(IsRefused(ModePad(kReflect, 4, {0}, {1}, {0}), "reflect needs one"));
  EXPECT_TRUE(IsRefused(ModePad(kWrap, 4, {2}, {-2}, {1}), "wrap needs one"));
  EXPECT_TRUE(IsRefused(ModePad(kWrap, 4, {2}, {PTRDIFF_MAX}, {PTRDIFF_MAX}), "overflows"));
  lutra_operator_t op = nullptr;
  EXPECT_TRUE(IsInvalid(lutra_create_pad_nd(kConstant, 4, nullptr, 0, &op), "value is NULL"));
}

}  // namespace
}  // namespace lutra::test::movement
