#include "test/subjects/layer.h"

namespace lutra::test {
namespace {

Weights DrawWeights(Arguments& draw) {
  WeightsKind kind = {draw.Bool() ? draw.OneOf(kWeightCodes) : draw.OneOf(kRowFloats)};
  size_t depth = draw.Extent() % 700;
  if (draw.Below(4) == 0) {
    kind = Gguf(draw.OneOf(kReadableFormats));
    depth = draw.Below(3) * BlockElements(kind.format);
  } else {
    kind.block_size =
        IsCode(kind.type) ? static_cast<size_t>(draw.OneOf({0, 0, 16, 32, 48, 128, 5})) : 0;
    kind.has_one_scale = kind.block_size == 0 && draw.Bool();
    kind.has_zero_points = draw.Bool();
    kind.scale_type = draw.OneOf(kRowFloats);
    kind.is_transposed = draw.Bool();
  }
  const size_t columns = draw.Extent() % 200;
  Weights weights = RandomWeights(kind, columns, depth, draw.Read(1));
  if (draw.Rarely()) weights.columns = draw.Extent();
  if (draw.Rarely()) weights.depth = draw.Extent();
  // A wrong count of scales is refused, but one that fits by chance would have another meaning.
  if (weights.columns != columns || weights.depth != depth)
    weights.data.push_back(0), weights.scales.clear();
  return weights;
}

struct FullyConnectedSubject : SubjectOf<FullyConnectedSubject, FullyConnected> {
  void DrawCreate(Arguments& draw) override { layer = DrawLayer(draw, DrawWeights(draw)); }
  void DrawReshape(Arguments& draw) override {
    rows = draw.Extent();
    input_stride = draw.Stride(layer.weights.depth);
    output_stride = draw.Stride(layer.weights.columns);
    has_residual = draw.Bool();
  }
  Shape ExpectedShape() const override { return {rows, layer.weights.columns}; }
  std::vector<Tensor> Tensors() const override {
    return LayerTensors(layer, InputSpan(), OutputSpan(), has_residual);
  }
  bool IsRight(const Data& data) const override {
    return FindFault(Unpack(layer.input, data[0]), Unpack(layer.output, data[1]),
                     Unpack(layer.output, data[2]), rows / 3 + 1)
        .empty();
  }

  bool has_residual = false;
};

struct MatmulSubject : SubjectOf<MatmulSubject, Matmul> {
  void DrawCreate(Arguments& draw) override {
    for (lutra_datatype* type : {&a.type, &b.type, &output})
      *type = draw.Rarely() ? draw.Datatype() : draw.OneOf(kRowFloats);
    flags = draw.Flags();
  }
  void DrawReshape(Arguments& draw) override {
    const Shape batch = draw.Bool() ? draw.AnyShape() : Shape();
    // Broadcast strides could ask for any amount of work on little memory.
    const size_t rows = draw.Extent(), depth = draw.Extent() % 1000, columns = draw.Extent();
    for (MatmulOperand* operand : {&a, &b}) {
      operand->shape = draw.Within(batch);
      if (!draw.Rarely())
        operand->shape.insert(operand->shape.end(),
                              {operand == &a ? rows : depth, operand == &a ? depth : columns});
      operand->strides.resize(draw.Bool() ? operand->shape.size() : 0);
      for (ptrdiff_t& stride : operand->strides)
        stride = static_cast<ptrdiff_t>(draw.Extent() % (SIZE_MAX / 2));
    }
  }
  Shape ExpectedShape() const override { return OutputShape(); }
  std::vector<Tensor> Tensors() const override {
    return {{kInput, a.type, a.Span()},
            {kInput, b.type, b.Span()},
            {kOutput, output, Count(OutputShape())}};
  }
  bool IsRight(const Data& data) const override {
    const size_t count = Count(OutputShape());
    for (size_t i = 0; i < count; i += CheckingStep(count)) {
      if (!SameElement(output, LoadBits(output, data[2].data(), i),
                       Expected(i, data[0].data(), data[1].data())))
        return false;
    }
    return true;
  }
};

Case LayerCase(const Layer& layer, size_t rows) {
  std::string name = Name("fully_connected_" + layer.weights.Name(), layer.input) + "_" +
                     lutra_quantize_input_name(layer.quantize) + "_" + std::to_string(rows);
  return {name + (layer.flags != 0 ? "_tflite" : ""), FullyConnectedSubject::Of({layer, rows}),
          FloatsWithin(3)};
}

Cases Digests() {
  Cases cases;
  std::vector<WeightsKind> kinds = {{kFp32},
                                    {kFp16},
                                    {kBf16},
                                    {kQint8},
                                    {kQuint4, {}, 0, false, true},
                                    {kQint4, {}, 32},
                                    {kQuint8, {}, 16, false, true}};
  for (const lutra_block_format format : kReadableFormats) kinds.push_back(Gguf(format));
  for (const WeightsKind& kind : kinds) {
    const Weights weights =
        RandomWeights(kind, 133, kind.IsGguf() ? BlockElements(kind.format) : 75);
    for (const size_t rows : {1, 7}) {
      cases.push_back(
          LayerCase(TypicalLayer(weights, IsFloat(kind.type) ? kind.type : kFp32), rows));
      if (IsCode(kind.type))
        cases.push_back(LayerCase(TypicalLayer(weights, kFp32, lutra_quantize_input_rows), rows));
      if (!IsFloat(kind.type))
        cases.push_back(LayerCase(TypicalLayer(weights, kFp32, lutra_quantize_input_blocks), rows));
      for (const uint32_t flags : {0, LUTRA_FLAG_ARITHMETIC_TFLITE}) {
        if (!weights.IsByChannel()) continue;
        Layer layer = TypicalLayer(weights, kind.type == kQint8 ? kQint8 : kQuint8);
        layer.flags = flags;
        cases.push_back(LayerCase(layer, rows));
      }
    }
  }
  for (const lutra_datatype type : kRowFloats) {
    cases.push_back(
        {Name("matmul", type),
         MatmulSubject::Of({{type, {2, 9, 37}}, {type, {2, 37, 70}, {2590, 1, 37}}, type}),
         FloatsWithin(3)});
    cases.push_back({Name("small_matmul", type),
                     MatmulSubject::Of({{type, {50, 3, 5}}, {type, {50, 5, 7}}, type})});
  }
  return cases;
}

Cases LargeCases() {
  // The weights, the room to pack codes in, the operator, its bias or the workspace, and so on.
  const auto layer = [](const WeightsKind& kind, lutra_datatype input,
                        lutra_quantize_input quantize, size_t lifecycle, size_t eager) {
    Case each = LayerCase(TypicalLayer(RandomWeights(kind, 150, 256), input, quantize), 100);
    each.allocations = {lifecycle, eager};
    return each;
  };
  return {layer({kFp32}, kFp32, lutra_quantize_input_none, 3, 2),
          layer({kQint4, {}, 32}, kBf16, lutra_quantize_input_rows, 4, 3),
          layer(Gguf(lutra_block_format_q4_k), kFp32, lutra_quantize_input_blocks, 4, 3),
          layer({kQint8}, kQint8, lutra_quantize_input_none, 4, 4),
          {"matmul",
           MatmulSubject::Of({{kFp32, {3, 60, 40}}, {kBf16, {3, 40, kColumns}}}),
           FloatsWithin(1),
           {1, 1}}};
}

const Family kFamily("matmul",
                     {{FullyConnectedSubject::Of({{Weights{{kFp32}}}}), MatmulSubject::Of({})},
                      Digests,
                      LargeCases});

}  // namespace
}  // namespace lutra::test
