#include <random>

#include "compare.h"

namespace {

// For sums of up to a hundred products below 16, which may cancel.
constexpr Bound multiplied = {4, 1e-4};

TEST(Products, OfMatrices) {
  std::mt19937 random(1);
  const auto extent = [&] { return static_cast<int64_t>(random() % 40 + 1); };
  for (const ScalarType type : floats) {
    for (int draw = 0; draw < 8; draw++) {
      const int64_t rows = draw == 0 ? 1 : extent(), depth = extent(), columns = extent();
      const Data a = random_data(type, {rows, depth}), b = random_data(type, {depth, columns}),
                 batch = random_data(type, {3, rows, depth}), bias = random_data(type, {columns}),
                 weights = random_data(type, {columns, depth});
      expect_taken("mm.out", {a, b, out(type, 2)}, multiplied);
      expect_taken("bmm.out", {batch, random_data(type, {3, depth, columns}), out(type, 3)},
                   multiplied);
      for (const Data& addend : {bias, random_data(type, {rows, 1})})
        expect_taken("addmm.out", {addend, a, b, 1, 1.0, out(type, 2)}, multiplied);
      expect_taken("linear.out", {batch, weights, bias, out(type, 3)}, multiplied);
      expect_taken("linear.out", {a, weights, None(), out(type, 2)}, multiplied);
    }
  }
  const Data x = random_data(f32, {2, 2}), whole = random_data(i32, {2, 2}), y = out(f32, 2);
  expect_left("addmm.out", {x, x, x, 0, 2, y}, "alpha");
  expect_left("mm.out", {whole, whole, out(i32, 2)}, "float");
  expect_refused("mm.out", {x, random_data(f32, {3, 2}), y}, "shapes");
}

TEST(Products, ConvolutionsOfEveryKind) {
  std::mt19937 random(2);
  const auto between = [&](int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random() % (most - least + 1));
  };
  for (int draw = 0; draw < 120; draw++) {
    const ScalarType type = floats[draw % 3];
    const bool is_transposed = draw % 4 == 0;
    const int64_t groups = between(1, 3), inputs = between(1, 4), outputs = between(1, 5);
    Integers shape = {between(1, 2), groups * inputs}, strides, paddings, dilations, extras;
    Integers filter =
        is_transposed ? Integers{groups * inputs, outputs} : Integers{groups * outputs, inputs};
    for (int d = draw % 5 == 0 ? 1 : 0; d < 2; d++) {
      shape.push_back(between(5, 9));
      filter.push_back(between(1, 3));
      strides.push_back(between(1, 3));
      paddings.push_back(between(0, 2));
      dilations.push_back(between(1, 2));
      extras.push_back(is_transposed ? between(0, strides.back() - 1) : 0);
    }
    Data x = random_data(type, shape), y = out(type, shape.size());
    y.shape[0] = 1 << 15;
    x.is_channels_last = y.is_channels_last = shape.size() == 4 && !is_transposed && draw % 7 == 1;
    const Argument bias = draw % 2 != 0 ? Argument(random_data(type, {groups * outputs})) : None();
    expect_taken("convolution.out",
                 {x, random_data(type, filter), bias, strides, paddings, dilations, is_transposed,
                  extras, groups, y},
                 multiplied);
  }
  const Integers ones = {1, 1}, zeros = {0, 0};
  expect_refused("convolution.out",
                 {random_data(f32, {1, 3, 4, 4}), random_data(f32, {2, 2, 1, 1}), None(), ones,
                  zeros, ones, false, zeros, 1, out(f32, 4)},
                 "channels");
}

// With equal scores, a query gives the mean of the values that it sees.
TEST(Products, AttentionInBothLayouts) {
  for (const bool is_token_major : {false, true}) {
    const Integers shape = {1, 2, 2, 1};
    const Data zeros = {f32, shape, {0}}, values = {f32, shape, {2, 4, 10, 20}}, y = out(f32, 4);
    const auto attend = [&](const Argument& mask, bool is_causal) {
      const Arguments arguments = {zeros, zeros, values, mask, 0.5, is_causal, is_token_major, y};
      return run_on_lutra("lutra::attention.out", arguments).back();
    };
    expect_close(attend(None(), true),
                 {f32, shape, is_token_major ? Values{2, 4, 6, 12} : Values{2, 3, 10, 15}});
    expect_close(attend(Data{boolean, {2, 2}, {0, 1, 0, 0}}, false),
                 {f32, shape, is_token_major ? Values{10, 20, 0, 0} : Values{4, 0, 20, 0}});
  }
}

}  // namespace
