#include "test/subjects/subject.h"
#include "test/support/softmax_reference.h"

namespace lutra::test {
namespace {

constexpr uint32_t kLog = LUTRA_FLAG_LOG, kCausal = LUTRA_FLAG_CAUSAL;

struct SoftmaxSubject : SubjectOf<SoftmaxSubject, Softmax> {
  void DrawCreate(Arguments& draw) override {
    input = draw.Datatype();
    output = draw.Bool() ? draw.Datatype() : input;
    flags = draw.Flags(kLog | kCausal | LUTRA_FLAG_MASKED_ROWS_ZERO);
    if (draw.Bool()) scale = draw.Float();
    if (draw.Bool()) mask = draw.Bool() ? kBool : draw.Datatype();
    input_quantization = draw.Quantization(input);
    output_quantization = draw.Quantization(output);
  }
  void DrawReshape(Arguments& draw) override {
    shape = draw.AnyShape();
    axis = draw.Bool() ? draw.Axis(shape) : -1;
    mask_shape = draw.Within(shape);
    mask_strides.resize(draw.Bool() ? mask_shape.size() : 0);
    for (size_t& stride : mask_strides) stride = draw.Extent();
  }
  Shape ExpectedShape() const override { return shape; }
  std::vector<Tensor> Tensors() const override {
    return {
        {kInput, input, Count(shape)}, {kInput, mask, MaskSpan()}, {kOutput, output, Count(shape)}};
  }
  bool IsRight(const Data& data) const override {
    return FindFault(*this, Unpack(input, data[0]), Unpack(MaskStorage(), data[1]),
                     Unpack(output, data[2]))
        .empty();
  }
};

Softmax OfCodes(Softmax softmax) {
  softmax.input_quantization = {3, 0.04f, 0, 0};
  softmax.output_quantization = {0, 1e-4f, 0, 0};
  if (softmax.flags & kLog) softmax.output_quantization = {127, 0.1f, 0, 0};
  return softmax;
}

Cases Digests() {
  Cases cases;
  const auto add = [&](const std::string& kind, const Softmax& softmax, double radius) {
    cases.push_back(
        {Name((softmax.flags & kLog ? "log_softmax_" : "softmax_") + kind, softmax.output),
         SoftmaxSubject::Of(softmax), FloatsWithin(radius)});
  };
  for (const uint32_t flags : {0u, kLog}) {
    for (const lutra_datatype type : kRowFloats) {
      add("short", {type, type, {40, 10}, flags}, 90);
      add("causal", {type, type, {5, 299}, flags | kCausal, 0.3f}, 20);
      add("bool_mask", {type, type, {43, 9}, flags, 0.3f, 0, kBool, {43, 1}}, 900);
      add("long", {type, type, {4500}, flags, 1, 0, type, {4500}}, 5);
    }
    for (const lutra_datatype type : {kQint8, kQuint8})
      add("causal", OfCodes({kQint8, type, {12, 390}, flags | kCausal}), 0);
  }
  return cases;
}

// An eager call allocates only if it needs a workspace.
Cases LargeCases() {
  const auto of = SoftmaxSubject::Of;
  const Values near = FloatsWithin(0.5);
  return {{"causal softmax", of({kFp32, kFp32, {4, kColumns, kColumns}, kCausal, 130}), near},
          {"masked log_softmax of columns",
           of({kFp32, kBf16, {kRows, kColumns}, kLog, 3, 0, kFp32, {kRows, 1}}),
           near,
           {1, 1}},
          {"softmax of a long row", of({kFp32, kFp32, {kElements}, 0, 300}), near, {1, 1}},
          {"softmax of codes", of(OfCodes({kQint8, kQuint8, {kRows, kColumns}}))},
          {"softmax of a long row of codes",
           of(OfCodes({kQint8, kQuint8, {kElements}})),
           near,
           {1, 1}}};
}

const Family kFamily("softmax", {{SoftmaxSubject::Of()}, Digests, LargeCases});

}  // namespace
}  // namespace lutra::test
