#include "compare.h"

namespace {

// For sums of up to a thousand numbers below 4, which may cancel.
constexpr Bound summed = {4, 2e-5};

TEST(Reductions, OverAnyAxes) {
  for (const ScalarType type : every_type) {
    const bool is_float = std::count(floats.begin(), floats.end(), type) != 0;
    const Data x = random_data(type, {3, 5, 37});
    for (const Integers& axes : {Integers{-1}, {0}, {2, 0}, {}}) {
      for (const bool keeps : {false, true}) {
        const size_t rank = keeps ? 3 : axes.empty() ? 0 : 3 - axes.size();
        expect_taken("amax.out", {x, axes, keeps, out(type, rank)});
        expect_taken("amin.out", {x, axes, keeps, out(type, rank)});
        expect_taken("sum.IntList_out", {x, axes, keeps, None(), out(is_float ? type : i64, rank)},
                     summed);
        if (is_float) expect_taken("mean.out", {x, axes, keeps, None(), out(type, rank)}, summed);
        const Data sparse = {type, x.shape, {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0}};
        expect_taken("any.dims_out", {sparse, axes, keeps, out(boolean, axes.empty() ? 3 : rank)});
      }
    }
    for (const int axis : {0, -1}) {
      expect_taken("any.out", {x, axis, true, out(boolean, 3)});
      for (const char* name : {"max.dim_max", "min.dim_min"})
        expect_taken(name, {x, axis, false, out(type, 2), out(i64, 2)});
      expect_taken("cumsum.out", {x, axis, None(), out(is_float ? type : i64, 3)}, {1});
    }
    for (const char* name : {"argmax.out", "argmin.out"}) {
      if (type == boolean) continue;
      expect_taken(name, {x, 1, false, out(i64, 2)});
      expect_taken(name, {x, None(), true, out(i64, 3)});
    }
    for (const Data& whole : {x, random_data(type, {})}) {
      expect_taken("max.unary_out", {whole, out(type, 0)});
      expect_taken("min.unary_out", {whole, out(type, 0)});
      expect_taken("any.all_out", {whole, out(boolean, 0)});
      if (is_float) expect_taken("mean.dtype_out", {whole, None(), out(type, 0)}, summed);
    }
  }
}

TEST(Reductions, EmptyRowsAndNan) {
  const Data empty = random_data(f32, {3, 0});
  for (const int axis : {0, 1}) {
    expect_taken("sum.IntList_out", {empty, Integers{axis}, false, None(), out(f32, 1)});
    expect_taken("mean.out", {empty, Integers{axis}, false, None(), out(f32, 1)});
    expect_taken("any.out", {empty, axis, false, out(boolean, 1)});
    expect_taken("cumsum.out", {empty, axis, None(), out(f32, 2)});
  }
  for (const ScalarType type : floats) {
    const Data x = {type, {3, 3}, {1, NAN, NAN, -HUGE_VALL, 2, 2, HUGE_VALL, 0, HUGE_VALL}};
    for (const char* name : {"max.dim_max", "min.dim_min"})
      expect_taken(name, {x, 1, true, out(type, 2), out(i64, 2)});
    expect_taken("sum.IntList_out", {x, Integers{1}, false, None(), out(type, 1)});
    expect_taken("any.out", {x, 1, false, out(boolean, 1)});
  }
  expect_left("sum.IntList_out", {Data{i8, {3}, {100}}, None(), false, None(), out(i8, 0)},
              "8-bit");
  expect_left("amax.out", {random_data(f32, {}), Integers{0}, false, out(f32, 0)}, "axis");
}

TEST(Softmax, AlongAnyAxis) {
  const Bound softmax = {16}, logarithm = {8, 4 * 0x1p-23};
  for (const ScalarType type : floats) {
    for (const Integers& shape : {Integers{1000}, {3, 5, 37}}) {
      for (const int axis : {0, -1}) {
        const Arguments arguments = {random_data(type, shape), axis, false,
                                     out(type, shape.size())};
        expect_taken("_softmax.out", arguments, softmax);
        expect_taken("_log_softmax.out", arguments, logarithm);
      }
    }
    const Data x = {type, {4, 2}, {-HUGE_VALL, 1, -HUGE_VALL, -HUGE_VALL, NAN, 0, 6e4, -6e4}};
    expect_taken("_softmax.out", {x, 1, false, out(type, 2)}, softmax);
    // The stock kernels divide by zero on some empty tensors.
    for (const char* name : {"_softmax.out", "_log_softmax.out"}) {
      for (const int axis : {0, 1}) {
        const Data empty = random_data(type, {0, 4});
        EXPECT_EQ(run_on_lutra(name, {empty, axis, false, out(type, 2)}).back().shape, empty.shape);
      }
    }
  }
}

TEST(LayerNorm, GivesItsStatisticsToo) {
  // The normalized value is within 4 * 2^-23 * max(1, |n|), n is below 2 and a weight below 4.
  const Bound bound = {8, 5e-6};
  // The stock kernel rounds epsilon to the dtype.
  const double epsilon = 0x1p-12;
  for (const ScalarType type : floats) {
    const auto expect_norm = [&](const Data& x, const Integers& row, bool is_affine) {
      const Data y = out(type, x.shape.size());
      const auto affine = [&] { return is_affine ? Argument(random_data(type, row)) : None(); };
      expect_taken("native_layer_norm.out", {x, row, affine(), affine(), epsilon, y, y, y}, bound);
    };
    for (const bool is_affine : {false, true}) {
      expect_norm(random_data(type, {300}), {300}, is_affine);
      expect_norm(random_data(type, {2, 150, 13}), {13}, is_affine);
      expect_norm(random_data(type, {3, 5, 37}), {5, 37}, is_affine);
      expect_norm(random_data(type, {0, 5}), {5}, is_affine);
    }
    expect_norm(random_data(type, {4, 300}, 1000, 1016), {300}, true);
    expect_norm({type, {2, 3}, {7, 7, 7, 1, NAN, 2}}, {3}, true);
  }
  const Data y = out(f32, 2);
  expect_taken(
      "native_layer_norm.out",
      {random_data(f32, {2, 300}, -1e30, 1e30), Integers{300}, None(), None(), epsilon, y, y, y},
      bound);
  expect_refused("native_layer_norm.out",
                 {random_data(f32, {2, 3}), Integers{2}, None(), None(), epsilon, y, y, y},
                 "shape");
}

TEST(GroupNorm, GivesItsStatisticsToo) {
  for (const ScalarType type : floats) {
    // In 16 bits the normalized value is rounded before its weight.
    const Bound bound = {8, type == f32 ? 5e-6 : type == f16 ? 0x1p-8 : 0x1p-5};
    const Data x = random_data(type, {2, 6, 5, 7}), per_group = out(type, 2);
    for (const int groups : {1, 3, 6}) {
      for (const int terms : {0, 1, 2, 3}) {
        const auto term = [&](int bit) {
          return (terms & bit) != 0 ? Argument(random_data(type, {6})) : None();
        };
        expect_taken(
            "native_group_norm.out",
            {x, term(1), term(2), 2, 6, 35, groups, 0x1p-12, out(type, 4), per_group, per_group},
            bound);
      }
    }
    expect_refused("native_group_norm.out",
                   {x, None(), None(), 2, 6, 35, 4, 1e-5, out(type, 4), per_group, per_group},
                   "groups");
  }
}

}  // namespace
