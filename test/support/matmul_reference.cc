#include "test/support/matmul_reference.h"

#include "test/support/elementwise_calls.h"

namespace lutra::test {
namespace {

using Floats = std::vector<float>;
using Elements = std::vector<Bits>;

const lutra_quantization_params* OrNull(const std::optional<lutra_quantization_params>& codes) {
  return codes ? &*codes : nullptr;
}

// An input as whole numbers, with a scale for the row or for each 32 of them.
struct Codes {
  std::vector<int> codes;
  int zero_point = 0;
  Floats scales = {};
};

// The row is quantized as a part of `others`.
Codes QuantizeByRow(Floats x, const Floats& others) {
  const size_t count = x.size();
  x.insert(x.end(), others.begin(), others.end());
  const bool is_finite =
      std::all_of(x.begin(), x.end(), [](float each) { return std::isfinite(each); });
  std::vector<int8_t> codes(x.size());
  lutra_row_quantization chosen = {0, 1};
  const QuantizeRows quantize = {kFp32, kQint8, lutra_scheme_asymmetric, 0, 1, x.size()};
  if (quantize.RunEagerly({x.data(), codes.data(), &chosen, nullptr}) != lutra_status_success)
    std::abort();
  codes.resize(count);
  return {{codes.begin(), codes.end()}, chosen.zero_point, {is_finite ? chosen.scale : NAN}};
}

// A product by a 31-bit fraction, with ties upward, and then a shift, with ties away from zero.
double RescaleInFixedPoint(double sum, double ratio) {
  int exponent = 0;
  const int64_t fraction = std::llround(std::frexp(ratio, &exponent) * 0x1p31);
  const double raised = std::ldexp(sum, std::max(exponent, 0));
  if (std::fabs(raised + 0.5) > 0x1p31 || exponent > 11) return sum * ratio;
  if (exponent < -31) return 0;
  const int64_t once = (static_cast<int64_t>(raised) * fraction + (1 << 30)) >> 31;
  return std::round(std::ldexp(static_cast<double>(once), std::min(exponent, 0)));
}

Codes QuantizeByBlocks(const Floats& x) {
  Codes result;
  for (size_t first = 0; first < x.size(); first += 32) {
    const size_t end = std::min(first + 32, x.size());
    float largest = 0;
    for (size_t k = first; k < end; k++)
      largest = std::isfinite(x[k]) ? std::max(largest, std::fabs(x[k])) : INFINITY;
    for (size_t k = first; k < end; k++) largest = std::isfinite(x[k]) ? largest : NAN;
    const float bounded = std::max(largest, 0x1p-120f);
    result.scales.push_back(largest == 0 ? 0 : bounded / 127);
    for (size_t k = first; k < end; k++)
      result.codes.push_back(
          std::isnan(largest) ? 0 : static_cast<int>(std::nearbyint(x[k] * (127 / bounded))));
  }
  return result;
}

int64_t ExactSum(const Weights& weights, size_t column, const Codes& a) {
  int64_t sum = 0;
  for (size_t k = 0; k < weights.depth; k++)
    sum += int64_t{a.codes[k] - a.zero_point} * weights.Quantized(column, k).steps;
  return sum;
}

// An empty list of scales stands for ones.
float GroupedSum(const Weights& weights, size_t column, const std::vector<int>& codes,
                 const Floats& scales) {
  float total = 0;
  for (size_t first = 0; first < weights.depth; first += weights.Group()) {
    int products = 0, sum = 0;
    for (size_t k = first; k < std::min(first + weights.Group(), weights.depth); k++) {
      products += codes[k] * weights.Quantized(column, k).steps;
      sum += codes[k];
    }
    const QuantizedElement terms = weights.Quantized(column, first);
    const float scale = scales.empty() ? 1 : scales[first / 32];
    total = std::fmaf(static_cast<float>(products), terms.scale * scale, total);
    if (terms.offset) total = std::fmaf(*terms.offset, scale * static_cast<float>(sum), total);
  }
  return total;
}

float FloatProduct(const Layer& layer, size_t column, const Floats& x, const Codes& a) {
  const Weights& weights = layer.weights;
  if (layer.quantize == lutra_quantize_input_blocks)
    return GroupedSum(weights, column, a.codes, a.scales);
  if (layer.quantize == lutra_quantize_input_none) {
    float sum = 0;
    for (size_t k = 0; k < weights.depth; k++) sum = std::fmaf(x[k], weights.Value(column, k), sum);
    return sum;
  }
  if (weights.depth == 0) return weights.scales.empty() ? 0 : 0 * a.scales[0];
  if (weights.IsByChannel())
    return static_cast<float>(ExactSum(weights, column, a)) *
           (a.scales[0] * weights.Quantized(column, 0).scale);
  const float of_ones = GroupedSum(weights, column, std::vector<int>(weights.depth, 1), {});
  return std::fmaf(static_cast<float>(-a.zero_point), of_ones,
                   GroupedSum(weights, column, a.codes, {})) *
         a.scales[0];
}

struct Stages {
  lutra_quantization_params product = {}, activated = {};
};

Stages StagesOf(const Layer& layer) {
  if (!layer.output_codes) return {};
  const bool activates = layer.activation != lutra_unary_convert;
  const lutra_quantization_params activated =
      layer.residual_codes ? layer.activation_codes.value_or(*layer.output_codes)
                           : *layer.output_codes;
  const lutra_quantization_params product =
      activates || layer.residual_codes ? layer.product_codes.value_or(activated) : activated;
  return {product, activates ? activated : product};
}

Elements AfterTheProduct(const Layer& layer, const Elements& products, const Elements& residual) {
  const Stages stages = StagesOf(layer);
  Bytes y = Pack(layer.output, products);
  const Unary unary = {layer.activation, layer.output,     layer.output, layer.activation_params,
                       stages.product,   stages.activated, layer.flags};
  if (layer.activation != lutra_unary_convert && UnaryCall{unary, {1, products.size()}}.RunEagerly(
                                                     {y.data(), y.data()}) != lutra_status_success)
    std::abort();
  const lutra_quantization_params none = {};
  const Binary add = {lutra_binary_add,
                      layer.output,
                      stages.activated,
                      layer.residual_codes.value_or(none),
                      layer.output_codes.value_or(none),
                      layer.flags};
  if (!residual.empty() &&
      BinaryCall{add, {products.size()}, {products.size()}}.RunEagerly(
          {y.data(), Pack(layer.output, residual).data(), y.data()}) != lutra_status_success)
    std::abort();
  return Unpack(layer.output, y);
}

}  // namespace

lutra_layer Layer::Described() const {
  return {input,
          output,
          quantize,
          bias_type,
          DataOrNull(bias),
          activation,
          activation_params,
          OrNull(input_codes),
          OrNull(residual_codes),
          OrNull(output_codes),
          OrNull(product_codes),
          OrNull(activation_codes)};
}

std::vector<double> Layer::Products(const Elements& row) const {
  Floats x, others;
  for (const Bits bits : image) others.push_back(static_cast<float>(ValueOf(input, bits)));
  for (const Bits bits : row) x.push_back(static_cast<float>(ValueOf(input, bits)));
  Codes a;
  if (input_codes && IsCode(input))
    a = {{x.begin(), x.end()}, input_codes->zero_point, {input_codes->scale}};
  if (quantize == lutra_quantize_input_rows) a = QuantizeByRow(x, others);
  if (quantize == lutra_quantize_input_blocks) a = QuantizeByBlocks(x);
  std::vector<double> products;
  for (size_t column = 0; column < weights.columns; column++) {
    const double own_bias =
        bias.empty() ? -0.0 : ValueOf(bias_type, LoadBits(bias_type, bias.data(), column));
    if (IsFloat(input)) {
      products.push_back(FloatProduct(*this, column, x, a) + static_cast<float>(own_bias));
    } else {
      // Without input channels, weights in blocks have no scale, which counts as 0.
      const size_t place = weights.has_one_scale ? 0 : column;
      const double scale =
          weights.scales.empty()
              ? 0
              : ValueOf(weights.scale_type,
                        LoadBits(weights.scale_type, weights.scales.data(), place));
      const double sum = static_cast<double>(ExactSum(weights, column, a)) + own_bias;
      const bool in_fixed_point = is_convolution && flags != 0;
      const double ratio = a.scales[0] * scale / StagesOf(*this).product.scale;
      products.push_back(in_fixed_point ? RescaleInFixedPoint(sum, ratio) : sum * ratio);
    }
  }
  return products;
}

std::string Layer::FindFault(const Elements& row, const Elements& residual,
                             const Elements& actual) const {
  const std::vector<double> products = Products(row);
  lutra_quantization_params codes = StagesOf(*this).product;
  if (codes.quant_min == 0 && codes.quant_max == 0)
    codes = {codes.zero_point, 0, LowestCode(output), HighestCode(output)};
  // A code may be either neighbour of a number that is nearly a tie.
  std::vector<Elements> allowed;
  for (const double nudge : {-0.001, 0.001}) {
    Elements rounded;
    for (const double product : products) {
      const double code = std::round(product + (flags == 0 ? nudge : 0)) + codes.zero_point;
      rounded.push_back(BitsOf(
          output,
          IsFloat(output) ? product : std::clamp<double>(code, codes.quant_min, codes.quant_max)));
    }
    allowed.push_back(AfterTheProduct(*this, rounded, residual));
  }
  for (size_t i = 0; i < actual.size(); i++) {
    if (SameElement(output, actual[i], allowed[0][i]) ||
        SameElement(output, actual[i], allowed[1][i]))
      continue;
    return "column " + std::to_string(i) + " is " + Describe(output, actual[i]) + ", and not " +
           Describe(output, allowed[0][i]);
  }
  return "";
}

Layer TypicalLayer(const Weights& weights, lutra_datatype input, lutra_quantize_input quantize) {
  Layer layer = {weights, input, input, quantize};
  layer.bias = Pack(layer.bias_type,
                    Uniform(layer.bias_type, weights.columns, 0, IsCode(input) ? 9000 : 2, 5));
  if (IsFloat(input)) return layer;
  const float range = static_cast<float>(HighestCode(weights.type) - LowestCode(weights.type));
  layer.input_codes = {LowestCode(input) + 101, 0.03f, 0, 0};
  layer.output_codes = {LowestCode(input) + 131,
                        0x1p-14f * range * std::sqrt(static_cast<float>(weights.depth + 9)), 0, 0};
  return layer;
}

std::string FullyConnected::FindFault(const Elements& x, const Elements& residual,
                                      const Elements& y, size_t step) const {
  const size_t columns = layer.weights.columns, depth = layer.weights.depth;
  for (size_t back = 0; columns != 0 && back < rows; back += step) {
    const size_t row = rows - 1 - back;
    const std::string fault =
        layer.FindFault(depth == 0 ? Elements() : Slice(x, row * input_stride, depth),
                        residual.empty() ? residual : Slice(residual, row * output_stride, columns),
                        Slice(y, row * output_stride, columns));
    if (!fault.empty()) return "in row " + std::to_string(row) + ", " + fault;
  }
  return "";
}

size_t MatmulOperand::Place(const Shape& indices) const {
  size_t place = 0, dense = 1;
  for (size_t d = shape.size(), i = indices.size(); d-- != 0; dense *= shape[d]) {
    const size_t index = shape[d] == 1 ? (--i, 0) : indices[--i];
    const ptrdiff_t stride = strides.empty() ? static_cast<ptrdiff_t>(dense) : strides[d];
    place += stride < 0 ? (shape[d] - 1 - index) * (0 - static_cast<size_t>(stride))
                        : index * static_cast<size_t>(stride);
  }
  return place;
}

size_t MatmulOperand::Span() const {
  if (Count(shape) == 0) return 0;
  Shape highest = shape;
  for (size_t d = 0; d < shape.size(); d++)
    highest[d] = !strides.empty() && strides[d] < 0 ? 0 : shape[d] - 1;
  return Place(highest) + 1;
}

Shape Matmul::OutputShape() const {
  Shape shape = Broadcast({DenseView({a.shape.begin(), a.shape.end() - 2}),
                           DenseView({b.shape.begin(), b.shape.end() - 2})});
  shape.insert(shape.end(), {a.shape[a.shape.size() - 2], b.shape.back()});
  return shape;
}

Bits Matmul::Expected(size_t element, const void* a_data, const void* b_data) const {
  Shape in_a = OutputShape();
  for (size_t d = in_a.size(); d-- != 0;) {
    const size_t extent = in_a[d];
    in_a[d] = element % extent;
    element /= extent;
  }
  Shape in_b = in_a;
  float sum = 0;
  for (size_t k = 0; k < a.shape.back(); k++) {
    in_a.back() = in_b[in_b.size() - 2] = k;
    sum = std::fmaf(static_cast<float>(ValueOf(a.type, LoadBits(a.type, a_data, a.Place(in_a)))),
                    static_cast<float>(ValueOf(b.type, LoadBits(b.type, b_data, b.Place(in_b)))),
                    sum);
  }
  return BitsOf(output, sum);
}

}  // namespace lutra::test
