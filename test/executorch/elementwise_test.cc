#include <executorch/runtime/core/exec_aten/util/scalar_type_util.h>

#include <executorch/extension/memory_allocator/malloc_memory_allocator.h>

#include "../../tools/executorch/src/operators.h"
#include "compare.h"

namespace {

using executorch::runtime::isFloatingType;
using executorch::runtime::promoteTypes;
using std::string;

ScalarType float_result(ScalarType type) { return isFloatingType(type) ? type : f32; }

std::vector<Data> unary_inputs(ScalarType type) {
  std::vector<Data> inputs;
  inputs.reserve(shapes.size() + 1);
  for (const Integers& shape : shapes) inputs.push_back(random_data(type, shape));
  if (isFloatingType(type)) inputs.push_back({type, {11}, specials});
  return inputs;
}

// The tensor, then the other arguments, then an output.
void expect_unary(const string& name, ScalarType type, const Arguments& others, ScalarType result,
                  Bound bound = {}) {
  for (const Data& x : unary_inputs(type)) {
    Arguments arguments = others;
    arguments.insert(arguments.begin(), x);
    arguments.emplace_back(out(result, x.shape.size()));
    expect_taken(name, arguments, bound);
  }
}

// Pairs that broadcast in every way, with b from its own range.
std::vector<std::pair<Data, Data>> pairs(ScalarType a, ScalarType b, double least = -4) {
  const std::pair<Integers, Integers> both[] = {
      {{}, {}},      {{2, 37}, {2, 37}},  {{2, 37}, {}},
      {{1}, {3, 5}}, {{3, 1, 9}, {4, 1}}, {{0, 3}, {1, 3}}};
  std::vector<std::pair<Data, Data>> result;
  for (const auto& [first, second] : both)
    result.emplace_back(random_data(a, first, -9, 9), random_data(b, second, least));
  return result;
}

void expect_binary(const string& name, const std::vector<std::pair<Data, Data>>& operands,
                   const Arguments& others, ScalarType result, Bound bound = {}) {
  for (const auto& [a, b] : operands) {
    Arguments arguments = {a, b};
    arguments.insert(arguments.end(), others.begin(), others.end());
    arguments.emplace_back(out(result, std::max(a.shape.size(), b.shape.size())));
    expect_taken(name, arguments, bound);
  }
}

std::vector<std::pair<Data, Data>> special_pairs(ScalarType type) {
  return {{{type, {11, 1}, specials}, {type, {11}, specials}}};
}

TEST(Unary, ExactOnes) {
  for (const char* name : {"abs", "ceil", "floor", "neg", "round", "sign", "trunc", "relu"}) {
    for (const ScalarType type : numbers) expect_unary(name + string(".out"), type, {}, type);
  }
  for (const ScalarType type : every_type) {
    for (const char* name : {"isnan.out", "isinf.out", "logical_not.out"})
      expect_unary(name, type, {}, boolean);
  }
  for (const ScalarType type : {i32, i64, boolean}) expect_unary("bitwise_not.out", type, {}, type);
}

TEST(Unary, FunctionsTakeIntegersToo) {
  for (const char* name : {"cos", "erf", "exp", "expm1", "log", "log1p", "reciprocal", "rsqrt",
                           "sigmoid", "sin", "sqrt", "tanh"}) {
    for (const ScalarType type : {f32, f16, bf16, i64, u8, boolean})
      expect_unary(name + string(".out"), type, {}, float_result(type), {4});
  }
}

TEST(Unary, Activations) {
  for (const ScalarType type : floats) {
    // The stock gelu of an infinity is NaN.
    for (const char* form : {"none", "tanh"})
      expect_taken("gelu.out", {random_data(type, {5, 99}), string(form), out(type, 2)}, {4, 5e-7});
    expect_unary("elu.out", type, {0.75, 1, 1}, type, {4});
    expect_unary("leaky_relu.out", type, {0.125}, type);
    for (const int axis : {0, -1})
      expect_taken("glu.out", {random_data(type, {4, 3, 26}), axis, out(type, 3)}, {5});
  }
  expect_left("elu.out", {random_data(f32, {9}), 1, 2.0, 1, out(f32, 1)}, "scale");
  expect_refused("glu.out", {random_data(f32, {9}), 0, out(f32, 1)}, "odd");
  expect_refused("gelu.out", {random_data(f32, {9}), string("erf"), out(f32, 1)}, "approximation");
}

TEST(Clamp, AnyBoundsInAnyOrder) {
  for (const ScalarType type : numbers) {
    for (const Arguments& bounds : {Arguments{-1, 2}, {2, -1}, {None(), 1}, {0, None()}})
      expect_unary("clamp.out", type, bounds, type);
    for (const Arguments& bounds : {Arguments{-0.3, 1.7}, {double{NAN}, 1.0}, {-HUGE_VAL, 0.1}})
      expect_unary("clamp.out", type, bounds, float_result(type));
    expect_unary("hardtanh.out", type, {-1, 3}, type);
    expect_unary("hardtanh.out", type, {3, -1}, type);
    const Data x = random_data(type, {3, 17}), low = random_data(type, {17});
    expect_taken("clamp.Tensor_out", {x, low, random_data(f32, {3, 1}), out(f32, 2)});
    expect_taken("clamp.Tensor_out", {x, None(), low, out(type, 2)});
  }
  const int64_t big = (int64_t{1} << 60) + 1;
  expect_taken("clamp.out", {Data{i64, {3}, {0, big + 1, big + 5}}, big, big + 2, out(i64, 1)});
  expect_refused("clamp.out", {random_data(f32, {3}), None(), None(), out(f32, 1)}, "no bound");
  expect_refused("clamp.out", {random_data(i32, {3}), big, None(), out(i32, 1)}, "does not fit");
}

TEST(Binary, PromotesEveryPairOfDtypes) {
  for (const ScalarType a : every_type) {
    for (const ScalarType b : every_type) {
      const ScalarType common = promoteTypes(a, b);
      const auto operands = pairs(a, b);
      const std::vector some(operands.begin() + (a == b ? 0 : 4), operands.end());
      expect_binary("logical_and.out", some, {}, boolean);
      expect_binary("logical_or.out", some, {}, boolean);
      expect_binary("logical_xor.out", some, {}, boolean);
      if (common == i8 || common == u8 || common == i16) {
        expect_left("mul.out", {some[1].first, some[1].second, out(common, 2)},
                    common == i16 ? "dtype" : "8-bit");
        continue;
      }
      expect_binary("add.out", some, {1}, common);
      if (a != boolean && b != boolean) expect_binary("sub.out", some, {1}, common);
      for (const char* name : {"mul.out", "maximum.out", "minimum.out"})
        expect_binary(name, some, {}, common);
      for (const char* name : {"eq", "ne", "lt", "le", "gt", "ge"})
        expect_binary(name + string(".Tensor_out"), some, {}, boolean);
      expect_binary("div.out", some, {}, float_result(common), {1});
      expect_binary("atan2.out", some, {}, float_result(common), {4});
    }
  }
}

TEST(Binary, NanAndInfinities) {
  for (const ScalarType type : floats) {
    const auto operands = special_pairs(type);
    for (const char* name : {"add.out", "sub.out"}) expect_binary(name, operands, {1}, type);
    for (const char* name : {"mul.out", "maximum.out", "minimum.out", "fmod.Tensor_out"})
      expect_binary(name, operands, {}, type);
    for (const char* name : {"div.out", "atan2.out", "pow.Tensor_Tensor_out"})
      expect_binary(name, operands, {}, type, {4});
    for (const char* name : {"eq", "ne", "lt", "le", "gt", "ge"})
      expect_binary(name + string(".Tensor_out"), operands, {}, boolean);
  }
}

TEST(Binary, Scalars) {
  for (const ScalarType type : numbers) {
    for (const Argument& scalar : Arguments{3, -0.375}) {
      const ScalarType result = std::holds_alternative<int>(scalar) ? type : float_result(type);
      for (const string name : {"add.Scalar_out", "sub.Scalar_out", "rsub.Scalar_out"}) {
        if (name == "add.Scalar_out" && result != type) continue;
        expect_unary(name, type, {scalar, 1}, result);
        expect_unary(name, type, {scalar, 2}, result);
      }
      expect_unary("mul.Scalar_out", type, {scalar}, result);
      if (isFloatingType(type)) expect_unary("div.Scalar_out", type, {scalar}, type, {1});
      for (const char* name : {"eq", "ne", "lt", "le", "gt", "ge"})
        expect_unary(name + string(".Scalar_out"), type, {scalar}, boolean);
    }
  }
  expect_unary("eq.Scalar_out", f32, {-HUGE_VAL}, boolean);
  expect_unary("mul.Scalar_out", boolean, {2}, i64);
  expect_unary("ne.Scalar_out", boolean, {true}, boolean);
  // The scalar is not rounded to the tensor's dtype first.
  expect_unary("mul.Scalar_out", bf16, {0.1}, bf16);
  expect_taken("eq.Scalar_out",
               {Data{i64, {2}, {0x1p60L, 0x1p60L + 1}}, int64_t{1} << 60, out(boolean, 1)});
}

TEST(Binary, ScalarsThatTheStockKernelsDoNotPromote) {
  const Data x = {i32, {2}, {1, -6}}, y = out(f32, 1);
  expect_close(run_on_lutra("add.Scalar_out", {x, 0.5, 1, y}).back(), {f32, {2}, {1.5, -5.5}});
  expect_close(run_on_lutra("div.Scalar_out", {x, 4, y}).back(), {f32, {2}, {0.25, -1.5}});
}

TEST(Binary, AlphaAndAWiderOutput) {
  for (const ScalarType type : numbers) {
    auto operands = pairs(type, type);
    expect_binary("sub.out", operands, {4}, type);
    // If a has one element, the stock kernel multiplies that by alpha.
    operands.erase(operands.begin() + 3);
    expect_binary("add.out", operands, {-2}, type);
  }
  const Arguments lone = {Data{f32, {1}, {1}}, Data{f32, {2}, {3, 5}}, 10, out(f32, 1)};
  expect_close(run_on_lutra("add.out", lone).back(), {f32, {2}, {31, 51}});
  expect_binary("mul.out", pairs(i32, i32), {}, i64);
  expect_binary("eq.Tensor_out", pairs(i64, i64), {}, f32);
  const Data x = random_data(i32, {5});
  expect_refused("sub.out", {x, x, 0.5, out(i32, 1)}, "alpha");
  expect_refused("sub.out", {x, random_data(f32, {5}), 1, out(i32, 1)}, "cast");
  expect_refused("mul.out", {x, random_data(i32, {4}), out(i32, 1)}, "broadcast");
}

TEST(Binary, Divisions) {
  for (const ScalarType type : numbers) {
    for (const double sign : {1, -1}) {
      // In eighths, so that the stock kernel's own steps are exact.
      auto operands = pairs(type, type, 1);
      for (auto& [a, b] : operands) {
        for (long double& value : a.values) value = std::round(value * 8) / 8;
        for (long double& value : b.values) value = sign * std::round(value * 8) / 8;
      }
      for (const char* name : {"floor_divide.out", "fmod.Tensor_out"})
        expect_binary(name, operands, {}, type);
      for (const char* mode : {"floor", "trunc"}) {
        expect_binary("div.out_mode", operands, {string(mode)}, type);
        expect_taken("div.Scalar_mode_out", {operands[1].first, -2, string(mode), out(type, 2)});
      }
      expect_binary("div.out_mode", operands, {None()}, float_result(type), {1});
      const Arguments by_three = {operands[1].first, static_cast<int>(3 * sign), out(type, 2)};
      expect_taken("fmod.Scalar_out", by_three);
      if (isFloatingType(type)) {
        expect_binary("remainder.Tensor_out", operands, {}, type);
        expect_taken("remainder.Scalar_out", by_three);
      } else {
        expect_left("remainder.Scalar_out", by_three, "negative");
      }
    }
    expect_taken("remainder.Scalar_out", {random_data(type, {40}, 0, 99), 7, out(type, 1)});
  }
  const Data x = random_data(i64, {3}), has_zero = {i32, {3}, {1, 0, 2}};
  expect_refused("floor_divide.out", {x, has_zero, out(i64, 1)}, "by zero");
  expect_refused("remainder.Scalar_out", {x, 0, out(i64, 1)}, "by zero");
  expect_refused("div.out_mode", {x, x, string("up"), out(i64, 1)}, "rounding mode");
}

TEST(Binary, Powers) {
  for (const ScalarType type : floats) {
    expect_binary("pow.Tensor_Tensor_out", pairs(type, i32), {}, type, {4});
    for (const Argument& exponent : Arguments{2, 3, -1, 0.25})
      expect_unary("pow.Tensor_Scalar_out", type, {exponent}, type, {4});
    expect_taken("pow.Scalar_out", {2.5, random_data(type, {40}), out(type, 1)}, {4});
  }
  expect_left("pow.Tensor_Scalar_out", {random_data(i64, {9}), 3, out(i64, 1)}, "integers");
}

TEST(Binary, Bits) {
  for (const string name : {"bitwise_and", "bitwise_or", "bitwise_xor"}) {
    for (const ScalarType type : {i32, i64, boolean}) {
      expect_binary(name + ".Tensor_out", pairs(type, type), {}, type);
      expect_unary(name + ".Scalar_out", type, {6}, type == boolean ? i64 : type);
    }
  }
  for (const string name : {"bitwise_left_shift", "bitwise_right_shift"}) {
    for (const ScalarType type : {i32, i64}) {
      expect_binary(name + ".Tensor_out", pairs(type, i32, 0), {}, type);
      expect_unary(name + ".Tensor_Scalar_out", type, {2}, type);
    }
  }
}

TEST(Masks, WhereAndMaskedFill) {
  for (const ScalarType type : {f32, f16, bf16, i32, i64, boolean}) {
    for (const ScalarType other : {type, f32}) {
      for (const auto& [a, b] : pairs(type, other)) {
        const size_t rank = std::max(a.shape.size(), b.shape.size());
        expect_taken("where.self_out", {random_data(boolean, a.shape), a, b, out(other, rank)});
      }
    }
    const Data x = random_data(type, {3, 4, 40});
    // One condition for each row: none true, all true, and both kinds.
    for (const Values& rows : {Values{0}, {1}, {0, 0, 0, 0, 0, 0, 0, 1}}) {
      expect_taken("where.self_out",
                   {Data{boolean, {2, 1, 4, 1}, rows}, random_data(type, {40}), x, out(type, 4)});
    }
    const Argument fill = isFloatingType(type) ? Argument(-HUGE_VAL) : Argument(1);
    expect_taken("masked_fill.Scalar_out", {x, random_data(boolean, {4, 40}), fill, out(type, 3)});
  }
  expect_taken("where.self_out",
               {random_data(u8, {9}), Data{f32, {9}, specials}, random_data(f32, {}), out(f32, 1)});
}

TEST(Elementwise, ChannelsLast) {
  const Data x = random_data(f32, {2, 5, 3, 4}).channels_last(), y = out(f32, 4).channels_last();
  expect_taken("abs.out", {x, y});
  expect_taken("mul.out", {x, random_data(f32, x.shape).channels_last(), y});
  expect_taken("add.Scalar_out", {x, 1.5, 1, y});
  const Data image = {f32, {1, 2, 1, 2}, {1, 2, 3, 4}, true};
  const Data limits = {f32, {1, 2, 1, 1}, {2, 3}, true};
  expect_close(run_on_lutra("minimum.out", {image, limits, y}).back(),
               {f32, image.shape, {1, 2, 2, 3}});
  expect_refused("mul.out", {x, random_data(f32, {}), y}, "only some");
  expect_refused("maximum.out", {random_data(f32, x.shape), x, y}, "row-major");
}

// Taking a call that the stock kernel refuses would let a later view misread the tensors.
TEST(Elementwise, ChannelsLastIsTakenOnlyWhereTheStockKernelTakesIt) {
  for (const auto& op : lutra_executorch::operators) {
    const std::string name = op.name;
    if (op.signature.find('E') == std::string::npos || name.rfind("aten::", 0) != 0) continue;
    const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
    // These are not elementwise, and their own tests have channels-last cases.
    if (has("convolution") || has("upsample")) continue;
    const ScalarType type = has("bitwise") ? i32 : f32;
    const bool gives_bool = has("::is") || has("logical") || has("::eq.") || has("::ne.") ||
                            has("::lt.") || has("::le.") || has("::gt.") || has("::ge.");
    for (const Integers& later_shape : {Integers{2, 5, 3, 4}, {1, 5, 3, 1}}) {
      Arguments arguments;
      for (const char letter : op.signature.substr(0, op.signature.size() - 1)) {
        const bool is_mask = has("where") ? arguments.empty() : has("masked") && !arguments.empty();
        const Integers shape = arguments.empty() ? Integers{2, 5, 3, 4} : later_shape;
        if (std::toupper(letter) == 'E') {
          arguments.emplace_back(
              random_data(is_mask ? boolean : type, shape, 1, 4).channels_last());
        } else if (std::toupper(letter) == 'W') {
          arguments.emplace_back(std::string(has("gelu") ? "none" : "trunc"));
        } else {
          arguments.emplace_back(1);
        }
      }
      arguments.emplace_back(out(gives_bool ? boolean : type, 4).channels_last());
      if (later_shape[0] == 2) {
        expect_taken(name, arguments, {8});
        continue;
      }
      // Many stock kernels accept a broadcast, and then misread it.
      Stack stack(arguments, false);
      executorch::extension::MallocMemoryAllocator memory;
      EXPECT_TRUE(run_kernel(stock_kernel(name), stack, &memory)) << name;
    }
  }
}

TEST(Elementwise, LeavesOtherDtypesAndRanks) {
  expect_left("exp.out", {random_data(f64, {9}), out(f64, 1)}, "dtype");
  expect_left("neg.out", {Data{i8, {2}, {-128, 5}}, out(i8, 1)}, "8-bit");
  expect_left("neg.out", {random_data(f32, Integers(9, 2)), out(f32, 9)}, "8 dimensions");
  expect_refused("neg.out", {random_data(f32, {5000}), out(f32, 1)}, "cannot take");
}

}  // namespace
