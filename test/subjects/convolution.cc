#include "test/subjects/layer.h"
#include "test/support/convolution_reference.h"

namespace lutra::test {
namespace {

struct ConvolutionSubject : SubjectOf<ConvolutionSubject, Convolution> {
  void DrawCreate(Arguments& draw) override {
    const auto small = [&](int least, int most) {
      return static_cast<size_t>(draw.Bool() ? least : draw.Between(least, most) & 15);
    };
    shape = {SquareWindow(3, 1, 1), small(1, 9), 0, 0, {}};
    is_transposed = draw.Below(4) == 0;
    is_direct = draw.Bool();
    for (size_t axis = 0; axis < 2 && draw.Below(4) != 0; axis++) {
      shape.window.size[axis] = small(1, 5);
      shape.window.stride[axis] = draw.Rarely() ? draw.Extent() : small(1, 4);
      shape.window.dilation[axis] = draw.Rarely() ? draw.Extent() : small(1, 3);
      shape.window.padding_before[axis] = draw.Rarely() ? draw.Extent() : small(0, 3);
      shape.window.padding_after[axis] = small(0, 3);
      shape.output_padding[axis] = is_transposed || draw.Rarely() ? small(0, 1) : 0;
    }
    shape.input_channels = shape.groups * (draw.Bool() ? 1 : draw.Below(36));
    shape.output_channels = shape.groups * (draw.Bool() ? 1 : draw.Below(36));
    WeightsKind kind = {
        draw.OneOf(std::vector{kFp32, kFp32, kFp16, kBf16, kQint8, kQuint8, kQint4})};
    kind.has_one_scale = draw.Bool();
    kind.has_zero_points = draw.Bool();
    const size_t depth = shape.groups == 0 ? 0 : DepthOf(shape);
    layer = DrawLayer(draw, RandomWeights(kind, shape.output_channels, depth, draw.Read(1)));
    if (draw.Rarely()) layer.weights.data.push_back(0);
  }
  void DrawReshape(Arguments& draw) override {
    batch = draw.Rarely() ? draw.Extent() : draw.Below(3);
    for (size_t* extent : {&height, &width})
      *extent = draw.Rarely() ? draw.Extent() : draw.Below(20);
    input_stride = draw.Stride(shape.input_channels);
    output_stride = draw.Stride(shape.output_channels);
    has_residual = draw.Bool();
  }
  Shape ExpectedShape() const override { return OutputShape(); }
  std::vector<Tensor> Tensors() const override {
    return LayerTensors(layer, InputSpan(), OutputSpan(), has_residual);
  }
  bool IsRight(const Data& data) const override {
    return FindFault(Unpack(layer.input, data[0]), Unpack(layer.output, data[1]),
                     Unpack(layer.output, data[2]), OutputPixels() / 4 + 1)
        .empty();
  }

  bool has_residual = false;
};

Case CaseOf(const std::string& name, const Convolution& call) {
  return {Name("convolution_" + name + "_" + call.layer.weights.Name(), call.layer.input) + "_" +
              lutra_quantize_input_name(call.layer.quantize) + (call.layer.flags ? "_tflite" : ""),
          ConvolutionSubject::Of(call), FloatsWithin(3)};
}

Cases Digests() {
  struct Geometry {
    const char* name;
    lutra_convolution shape;
    Shape images;
    bool is_transposed;
  };
  const Geometry geometries[] = {
      {"strided", {SquareWindow(3, 2, 1), 2, 10, 38, {}}, {2, 7, 9}, false},
      {"depthwise", {SquareWindow(3, 1, 1), 133, 133, 133, {}}, {1, 3, 15}, false},
      {"transposed", {SquareWindow(3, 2, 1), 1, 7, 19, {1, 1}}, {1, 4, 5}, true}};
  Cases cases;
  for (const Geometry& each : geometries) {
    const auto add = [&](lutra_datatype weights, lutra_datatype input, lutra_quantize_input how,
                         uint32_t flags) {
      Convolution call = TypicalConvolution(each.shape, {weights}, input, each.images, how);
      call.is_transposed = each.is_transposed;
      call.layer.flags = flags;
      cases.push_back(CaseOf(each.name, call));
    };
    for (const lutra_datatype type : {kFp32, kBf16, kQint8, kQuint8}) add(type, type, {}, 0);
    add(kQint8, kQint8, {}, LUTRA_FLAG_ARITHMETIC_TFLITE);
    add(kQint8, kFp32, lutra_quantize_input_rows, 0);
  }
  for (const size_t side : {7, 15}) {
    cases.push_back(CaseOf("winograd_" + std::to_string(side),
                           TypicalConvolution({SquareWindow(3, 1, 1), 1, 35, 37, {}}, {kFp32},
                                              kFp32, {1, side, side})));
  }
  return cases;
}

Cases LargeCases() {
  // The filter and its part, the room to pack codes in or Winograd's weights, the operator or the
  // workspace, and the columns' terms.
  const auto workload = [](const char* name, const lutra_convolution& shape, lutra_datatype type,
                           size_t allocations) {
    Case each = CaseOf(name, TypicalConvolution(shape, {type}, type, {1, 20, 20}));
    each.allocations = {allocations, allocations};
    return each;
  };
  return {workload("winograd", {SquareWindow(3, 1, 1), 1, 32, 48, {}}, kFp32, 5),
          workload("direct", {SquareWindow(3, 1, 1), 1, 16, 64, {}}, kQint8, 5),
          workload("depthwise", {SquareWindow(3, 1, 1), 160, 160, 160, {}}, kBf16, 4)};
}

const Family kFamily("convolution",
                     {{ConvolutionSubject::Of({{Weights{{kFp32}}}})}, Digests, LargeCases});

}  // namespace
}  // namespace lutra::test
