#include "compare.h"

namespace {

// For means of up to a hundred numbers below 4, which may cancel.
constexpr Bound averaged = {4, 2e-5};

TEST(Pooling, Averages) {
  for (const ScalarType type : floats) {
    for (const Data& x : {random_data(type, {2, 5, 8, 12}), random_data(type, {3, 8, 12})}) {
      const Data y = out(type, x.shape.size());
      for (const bool rounds_up : {false, true}) {
        for (const bool counts_padding : {false, true}) {
          expect_taken("avg_pool2d.out",
                       {x, Integers{3, 2}, Integers{2, 3}, Integers{1, 0}, rounds_up,
                        counts_padding, None(), y},
                       averaged);
        }
      }
      expect_taken("avg_pool2d.out",
                   {x, Integers{2}, Integers{}, Integers{0}, false, true, None(), y}, averaged);
      expect_left("avg_pool2d.out", {x, Integers{2}, Integers{}, Integers{0}, false, true, 3, y},
                  "divisor");
      expect_taken("_adaptive_avg_pool2d.out", {x, Integers{2, 1}, y}, averaged);
      expect_left("_adaptive_avg_pool2d.out", {x, Integers{3, 5}, y}, "differ in size");
    }
  }
}

TEST(Pooling, MaximaAndTheirPlaces) {
  for (const ScalarType type : {f32, f16, bf16, i8, u8}) {
    for (const Integers& shape : {Integers{2, 5, 8, 12}, {3, 8, 12}}) {
      const Data x = random_data(type, shape, 0, 100), y = out(type, shape.size()),
                 places = out(i64, shape.size());
      for (const bool rounds_up : {false, true}) {
        expect_taken("max_pool2d_with_indices.out",
                     {x, Integers{3, 2}, Integers{2, 3}, Integers{1, 0}, Integers{1, 2}, rounds_up,
                      y, places});
      }
      expect_taken("max_pool2d_with_indices.out",
                   {x, Integers{2}, Integers{}, Integers{0}, Integers{1}, false, y, places});
    }
  }
}

TEST(Resizing, BySizesOrByFactors) {
  for (const ScalarType type : floats) {
    for (const bool is_channels_last : {false, true}) {
      Data x = random_data(type, {2, 5, 6, 7}), y = out(type, 4);
      x.is_channels_last = y.is_channels_last = is_channels_last;
      for (const auto& [sizes, factors] :
           {std::pair<Argument, Argument>{Integers{9, 4}, None()}, {None(), Floats{{0.5, 3}}}}) {
        expect_taken("upsample_nearest2d.vec_out", {x, sizes, factors, y});
        for (const bool aligns : {false, true})
          expect_taken("upsample_bilinear2d.vec_out", {x, sizes, aligns, factors, y}, averaged);
      }
      const Floats uneven = {{1.3, 1.5}};
      expect_taken("upsample_bilinear2d.vec_out", {x, None(), true, uneven, y}, averaged);
      expect_left("upsample_bilinear2d.vec_out", {x, None(), false, uneven, y}, "factor");
      expect_left("upsample_nearest2d.vec_out", {x, None(), uneven, y}, "factor");
    }
  }
}

}  // namespace
