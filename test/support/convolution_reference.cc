#include "test/support/convolution_reference.h"

namespace lutra::test {
namespace {

using Elements = std::vector<Bits>;

// Where a tap of an output reads along one axis, if it has any part in that output.
std::optional<int64_t> SourceOf(const Convolution& call, size_t axis, size_t output, size_t tap) {
  const lutra_window& window = call.shape.window;
  const auto stride = static_cast<int64_t>(window.stride[axis]), at = static_cast<int64_t>(output);
  const auto offset = static_cast<int64_t>(tap * window.dilation[axis]) -
                      static_cast<int64_t>(window.padding_before[axis]);
  if (!call.is_transposed) return at * stride + offset;
  if ((at - offset) % stride != 0) return std::nullopt;
  return (at - offset) / stride;
}

Bytes SomeColumns(const Bytes& all, size_t columns, size_t first, size_t count) {
  const size_t size = all.size() / columns;
  return Slice(all, first * size, count * size);
}

// One group of one output pixel, as a fully connected layer and its row.
struct Window {
  Layer layer;
  Elements row;
};

Window WindowOf(const Convolution& call, const Elements& x, const Shape& pixel, size_t group) {
  const lutra_convolution& shape = call.shape;
  const size_t channels = shape.input_channels / shape.groups;
  const size_t columns = shape.output_channels / shape.groups, first = group * columns;
  Window window = {call.layer, {}};
  Layer& layer = window.layer;
  const Bits zero = BitsOf(layer.input, IsCode(layer.input) ? layer.input_codes->zero_point : 0);
  std::vector<size_t> depths;
  for (size_t tap = 0; tap < shape.window.size[0] * shape.window.size[1]; tap++) {
    const auto y = SourceOf(call, 0, pixel[1], tap / shape.window.size[1]),
               across = SourceOf(call, 1, pixel[2], tap % shape.window.size[1]);
    for (size_t c = 0; y && across && c < channels; c++) {
      const auto row = static_cast<uint64_t>(*y), column = static_cast<uint64_t>(*across);
      const size_t place =
          ((pixel[0] * call.height + row) * call.width + column) * call.input_stride;
      window.row.push_back(
          row < call.height && column < call.width ? x[place + group * channels + c] : zero);
      depths.push_back(tap * channels + c);
    }
  }
  Weights& weights = layer.weights;
  Elements own;
  for (size_t column = first; column < first + columns; column++) {
    for (const size_t k : depths)
      own.push_back(LoadBits(weights.type, weights.data.data(), column * weights.depth + k));
  }
  if (!weights.has_one_scale) {
    weights.scales = SomeColumns(weights.scales, weights.columns, first, columns);
    weights.zero_points = SomeColumns(weights.zero_points, weights.columns, first, columns);
  }
  layer.bias = SomeColumns(layer.bias, weights.columns, first, columns);
  weights.data = Pack(weights.type, own);
  weights.columns = columns;
  weights.depth = depths.size();
  layer.is_convolution = true;
  const size_t pixels = call.height * call.width;
  for (size_t i = 0; layer.quantize != lutra_quantize_input_none && i < pixels; i++) {
    for (size_t c = 0; c < shape.input_channels; c++)
      layer.image.push_back(x[(pixel[0] * pixels + i) * call.input_stride + c]);
  }
  return window;
}

// Winograd's method must be within 1e-5 of the window's largest input times the weights'
// magnitudes.
std::string FindInexactFault(const Window& window, const Elements& actual) {
  const Layer& layer = window.layer;
  const std::vector<double> direct = layer.Products(window.row);
  double peak = 0;
  for (const Bits bits : window.row) peak = std::max(peak, std::fabs(ValueOf(layer.input, bits)));
  for (size_t column = 0; column < actual.size(); column++) {
    if (SameElement(layer.output, actual[column], BitsOf(layer.output, direct[column]))) continue;
    double truth = 0, magnitudes = 0;
    if (!layer.bias.empty())
      truth = ValueOf(layer.bias_type, LoadBits(layer.bias_type, layer.bias.data(), column));
    for (size_t k = 0; k < window.row.size(); k++) {
      truth += ValueOf(layer.input, window.row[k]) * layer.weights.Value(column, k);
      magnitudes += std::fabs(layer.weights.Value(column, k));
    }
    // The last term is for sums that are subnormal.
    const double bound = 1e-5 * magnitudes * peak + UlpAt(layer.output, truth) + 0x1p-130;
    const double y = ValueOf(layer.output, actual[column]);
    if (y >= ValueOf(layer.output, BitsOf(layer.output, truth - bound)) &&
        y <= ValueOf(layer.output, BitsOf(layer.output, truth + bound)))
      continue;
    return "column " + std::to_string(column) + " is " + Describe(layer.output, actual[column]) +
           ", and not near " + std::to_string(truth);
  }
  return "";
}

}  // namespace

lutra_status Convolution::PackFilter(Filter* filter, pthreadpool_t pool) const {
  const Weights& weights = layer.weights;
  const lutra_weight_scales scales = weights.Scales();
  lutra_filter_t packed = nullptr;
  const lutra_status status =
      lutra_pack_filter(&shape, weights.type, DataOrNull(weights.data), weights.data.size(),
                        IsFloat(weights.type) ? nullptr : &scales,
                        is_transposed ? LUTRA_FLAG_TRANSPOSED_CONVOLUTION : 0, pool, &packed);
  filter->reset(packed);
  return status;
}

lutra_status Convolution::Create(lutra_operator_t* op) const {
  Filter filter;
  if (const lutra_status status = PackFilter(&filter)) return status;
  const Layer temporary = layer;
  const lutra_layer described = temporary.Described();
  return lutra_create_convolution2d_nhwc(filter.get(), &described, Flags(), op);
}

lutra_status Convolution::RunEagerly(const Addresses& at, pthreadpool_t pool) const {
  Filter filter;
  if (const lutra_status status = PackFilter(&filter, pool)) return status;
  const lutra_layer described = layer.Described();
  return lutra_run_convolution2d_nhwc(filter.get(), &described, Flags(), batch, height, width,
                                      input_stride, output_stride, at[0], at[1], at[2], pool);
}

Shape Convolution::OutputShape() const {
  Shape output = {batch, height, width, shape.output_channels};
  const lutra_window& window = shape.window;
  for (size_t axis = 0; axis < 2; axis++) {
    const size_t span = (window.size[axis] - 1) * window.dilation[axis] + 1;
    const size_t padding = window.padding_before[axis] + window.padding_after[axis];
    size_t& extent = output[axis + 1];
    extent = is_transposed
                 ? (extent - 1) * window.stride[axis] + span + shape.output_padding[axis] - padding
                 : (extent + padding - span) / window.stride[axis] + 1;
  }
  return output;
}

bool Convolution::MayBeInexact() const {
  const lutra_window& window = shape.window;
  bool may = !is_direct && !is_transposed && shape.groups == 1 && IsFloat(layer.weights.type);
  for (size_t axis = 0; axis < 2; axis++)
    may &= window.size[axis] == 3 && window.stride[axis] == 1 && window.dilation[axis] == 1;
  return may;
}

std::string Convolution::FindFault(const Elements& x, const Elements& residual, const Elements& y,
                                   size_t step) const {
  const Shape output = OutputShape();
  const size_t columns = shape.output_channels / shape.groups, pixels = OutputPixels();
  if (MayBeInexact() && (layer.activation != lutra_unary_convert || !residual.empty())) return "";
  for (size_t back = 0; columns != 0 && back < pixels; back += step) {
    const size_t i = pixels - 1 - back;
    const Shape pixel = {i / output[2] / output[1], i / output[2] % output[1], i % output[2]};
    for (size_t group = 0; group < shape.groups; group++) {
      const Window window = WindowOf(*this, x, pixel, group);
      const size_t place = i * output_stride + group * columns;
      const Elements actual = Slice(y, place, columns);
      const std::string fault =
          MayBeInexact()
              ? FindInexactFault(window, actual)
              : window.layer.FindFault(
                    window.row, residual.empty() ? residual : Slice(residual, place, columns),
                    actual);
      if (!fault.empty())
        return "in pixel " + std::to_string(i) + " and group " + std::to_string(group) + ", " +
               fault;
    }
  }
  return "";
}

Convolution TypicalConvolution(const lutra_convolution& shape, const WeightsKind& kind,
                               lutra_datatype input, const Shape& images,
                               lutra_quantize_input quantize) {
  return {TypicalLayer(RandomWeights(kind, shape.output_channels, DepthOf(shape)), input, quantize),
          shape, images[0], images[1], images[2]};
}

}  // namespace lutra::test
