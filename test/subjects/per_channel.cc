#include "test/subjects/subject.h"
#include "test/support/elementwise_calls.h"

namespace lutra::test {
namespace {

struct PerChannelSubject : SubjectOf<PerChannelSubject, PerChannel> {
  void DrawCreate(Arguments& draw) override {
    input = draw.Datatype();
    output = draw.Datatype();
    flags = draw.Arithmetic();
    channels.resize(draw.Below(6));
    for (auto& channel : channels) {
      channel = draw.Quantization(IsFloat(input) ? output : input);
      // Dequantize accepts this.
      if (draw.Rarely()) channel.scale = 0;
    }
  }
  void DrawReshape(Arguments& draw) override {
    shape = draw.AnyShape();
    axis = draw.Axis(shape);
    if (AxisOf(shape, axis) < shape.size() && !draw.Rarely())
      shape[AxisOf(shape, axis)] = channels.size();
  }
  Shape ExpectedShape() const override { return shape; }
  std::vector<Tensor> Tensors() const override {
    return {{kInput, input, Count(shape)}, {kOutput, output, Count(shape)}};
  }
  bool IsRight(const Data& data) const override {
    for (size_t i = 0; i < Count(shape); i += CheckingStep(Count(shape))) {
      const Bits x = LoadBits(input, data[0].data(), i), y = LoadBits(output, data[1].data(), i);
      if (!Judge(ConvertAt(i), x, y).is_right) return false;
    }
    return true;
  }
};

Cases Digests() {
  Cases cases;
  Random random(1);
  for (const lutra_datatype real : {kFp32, kFp16, kBf16}) {
    for (const uint32_t flags : kArithmetics) {
      const lutra_datatype codes = flags & (kTvm | kOnnx) ? kQint8 : kQuint8;
      std::vector<lutra_quantization_params> channels(kDigestElements / 5);
      for (auto& channel : channels) channel = {random.Between(0, 127), random.Scale(-8, 8), 0, 0};
      for (const auto& [from, to] : {std::pair{real, codes}, {codes, real}})
        cases.push_back(
            {Name(Name("per_channel", from), to) + " " + ArithmeticName(flags),
             PerChannelSubject::Of({from, to, channels, {channels.size(), 5}, 0, flags})});
    }
  }
  return cases;
}

// The channels take an allocation in either mode.
Cases LargeCases() {
  const PerChannel call = {kFp32, kQint8, std::vector(kColumns, kCodes), {kRows, kColumns}, 1};
  return {{"per-channel", PerChannelSubject::Of(call), AnyValues, {2, 1}}};
}

const Family kFamily("per_channel", {{PerChannelSubject::Of()}, Digests, LargeCases});

}  // namespace
}  // namespace lutra::test
