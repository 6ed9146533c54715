// What .pte files store of lutra::elementwise: raw values of lutra.h's enumerators. If this fails,
// the kernel must translate the old values. The numbers here can never change.
#include <functional>

#include "compare.h"

namespace {

constexpr int64_t stored_unary = 0, stored_binary = 1, stored_constant = 2;

void expect_steps_give(const Integers& steps,
                       const std::function<double(double, double)>& formula) {
  // Between them these tell each operator from every other.
  const Data a = {f32, {4}, {-1.5, 0.75, 2.25, 3}}, b = {f32, {4}, {2, -3, 0.5, 4}};
  Data expected = a;
  for (size_t i = 0; i < a.values.size(); i++)
    expected.values[i] =
        formula(static_cast<double>(a.values[i]), static_cast<double>(b.values[i]));
  const Arguments arguments = {Tensors{{a, b}}, steps, Floats{{7, 9}}, out(f32, 1)};
  expect_close(run_on_lutra("lutra::elementwise.out", arguments).back(), expected, {4, 1e-6});
}

TEST(StoredFormat, UnaryOperators) {
  const std::pair<int64_t, double (*)(double)> operators[] = {
      {1, std::fabs},
      {2,
       [](double x) {
         return x / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
       }},
      {7, std::cos},
      {11, std::erf},
      {12, std::exp},
      {14, [](double x) { return x / 2 * (1 + std::erf(x / std::sqrt(2.0))); }},
      {15, [](double x) { return x * std::clamp(x + 3, 0.0, 6.0) / 6; }},
      {17, std::log},
      {18, [](double x) { return -x; }},
      {20, [](double x) { return 1 / x; }},
      {21, [](double x) { return 1 / std::sqrt(x); }},
      {22, [](double x) { return 1 / (1 + std::exp(-x)); }},
      {24, [](double x) { return x / (1 + std::exp(-x)); }},
      {25, std::sin},
      {27, std::sqrt},
      {28, std::tanh}};
  for (const auto& op : operators) {
    SCOPED_TRACE(op.first);
    expect_steps_give({stored_unary, op.first, 0, 0},
                      [&](double a, double) { return op.second(a); });
  }
}

TEST(StoredFormat, BinaryOperators) {
  const std::pair<int64_t, std::function<double(double, double)>> operators[] = {
      {0, std::plus()},
      {1, std::minus()},
      {2, std::multiplies()},
      {3, std::divides()},
      {4, [](double a, double b) { return std::max(a, b); }},
      {5, [](double a, double b) { return std::min(a, b); }},
      {11, [](double a, double b) { return std::pow(a, b); }}};
  for (const auto& [number, formula] : operators) {
    SCOPED_TRACE(number);
    expect_steps_give({stored_binary, number, 0, 1}, formula);
  }
}

TEST(StoredFormat, Constants) {
  expect_steps_give({stored_constant, 0, 1, 0, stored_binary, 1, 2, 1},
                    [](double, double b) { return 9 - b; });
}

// Version 0.2 wrote these operators for channels-last tensors too.
TEST(StoredFormat, ChannelsLastInputs) {
  const Data x = {f32, {1, 2, 1, 2}, {1, 5, 3, 5}, true}, y = out(f32, 4);
  const Arguments negate = {Tensors{{x}}, Integers{0, 18, 0, 0}, Floats{{0}}, y.channels_last()};
  expect_close(run_on_lutra("lutra::elementwise.out", negate).back(),
               {f32, x.shape, {-1, -5, -3, -5}});
  expect_close(
      run_on_lutra("lutra::normalize.out", {x, None(), None(), None(), true, 3.0, y}).back(),
      {f32, x.shape, {-0.5, 0.5, 0, 0}}, {4, 1e-6});
}

}  // namespace
