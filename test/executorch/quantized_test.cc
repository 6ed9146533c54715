#include "compare.h"

namespace {

std::string quantized(const char* name) { return std::string("quantized_decomposed::") + name; }

struct Codes {
  ScalarType type;
  int min, max;

  int dtype() const { return static_cast<int>(type); }
  Data random(const Integers& shape) const { return random_data(type, shape, min, max); }
};

const Codes all_codes[] = {{i8, -128, 127}, {u8, 0, 255}, {i8, -7, 7}};

TEST(Quantized, PerTensor) {
  for (const Codes& codes : all_codes) {
    for (const Integers& shape : shapes) {
      const Data x = random_data(f32, shape, -20, 20), q = codes.random(shape);
      const Data scale = {f64, {1}, {0.037}}, zero = {i64, {1}, {3}};
      const int min = codes.min, max = codes.max, dtype = codes.dtype();
      const Data to_codes = out(codes.type, shape.size()), to_floats = out(f32, shape.size());
      expect_taken(quantized("quantize_per_tensor.out"), {x, 0.1, 5, min, max, dtype, to_codes});
      expect_taken(quantized("quantize_per_tensor.Tensor_out"),
                   {x, scale, zero, min, max, dtype, to_codes});
      expect_taken(quantized("dequantize_per_tensor.out"),
                   {q, 0.1, 5, min, max, dtype, None(), to_floats});
      expect_taken(quantized("dequantize_per_tensor.Tensor_out"),
                   {q, scale, zero, min, max, dtype, None(), out(f16, shape.size())});
    }
    const Data ties = {f16, {8}, {-1.25, -0.75, -0.25, 0.25, 0.75, 1.25, 6e4, -6e4}};
    expect_taken(quantized("quantize_per_tensor.out"),
                 {ties, 0.5, 3, codes.min, codes.max, codes.dtype(), out(codes.type, 1)});
  }
  const Data x = random_data(f32, {9});
  const std::string name = quantized("quantize_per_tensor.out");
  expect_left(name, {x, 0.1, 0, -999, 999, static_cast<int>(i32), out(i32, 1)}, "8 bits");
  expect_left(name, {x, 0.1, 0, 0, 0, static_cast<int>(i8), out(i8, 1)}, "only code");
  expect_left(name, {x, -0.1, 0, -128, 127, static_cast<int>(i8), out(i8, 1)}, "scale");
}

TEST(Quantized, PerChannelAndPerToken) {
  for (const Codes& codes : all_codes) {
    const Integers shape = {3, 5, 37};
    const Data x = random_data(f32, shape, -20, 20), q = codes.random(shape);
    const int min = codes.min, max = codes.max, dtype = codes.dtype();
    for (const int axis : {0, 1, -1}) {
      const Integers channels = {shape[(axis + 3) % 3]};
      const Data scales = random_data(f64, channels, 0.01, 1), zeros = codes.random(channels);
      const Data points = {i64, channels, zeros.values};
      expect_taken(quantized("quantize_per_channel.out"),
                   {x, scales, points, axis, min, max, dtype, out(codes.type, 3)});
      expect_taken(quantized("dequantize_per_channel.out"),
                   {q, scales, points, axis, min, max, dtype, None(), out(f32, 3)});
      expect_taken(quantized("dequantize_per_channel.out"),
                   {q, Data{f32, channels, scales.values}, None(), axis, min, max, dtype, None(),
                    out(f32, 3)});
    }
    const Data scales = random_data(f64, {3, 5, 1}, 0.01, 1),
               points = random_data(i64, {3, 5, 1}, 0, 7);
    expect_taken(quantized("quantize_per_token.out"),
                 {x, scales, points, min, max, dtype, out(codes.type, 3)});
    expect_taken(quantized("dequantize_per_token.out"),
                 {q, scales, points, min, max, dtype, static_cast<int>(f32), out(f32, 3)});
  }
}

TEST(Quantized, Add) {
  const Codes codes = {u8, 0, 255};
  for (const Integers& shape : shapes) {
    expect_taken(quantized("add.out"), {codes.random(shape), 0.03, 100, 0, 255, codes.random(shape),
                                        0.07, 20, 0, 255, 0.06, 60, 5, 250, Data{u8, shape, {}}});
  }
}

TEST(Quantized, ChoosingParameters) {
  const int dtype = static_cast<int>(i8);
  for (const Data& x : {random_data(f32, {3, 5, 37}), random_data(f32, {2, 2, 300}, 1, 9),
                        Data{f32, {1, 1, 4}, {0}}, Data{f32, {1, 2, 1}, {1e-7, -1e-6}}}) {
    expect_taken(quantized("choose_qparams.Tensor_out"),
                 {x, -128, 127, 1e-7, dtype, Data{f64, {1}, {}}, Data{i64, {1}, {}}});
    expect_taken(quantized("choose_qparams_per_token_asymmetric.out"),
                 {x, dtype, out(f64, 3), out(i64, 3)});
  }
  expect_left(quantized("choose_qparams_per_token_asymmetric.out"),
              {Data{f32, {1, 3}, {1, NAN, -2}}, dtype, out(f64, 2), out(i64, 2)}, "NaN");
}

}  // namespace
