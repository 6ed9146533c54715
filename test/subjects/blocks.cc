#include "test/subjects/subject.h"
#include "test/support/blocks_reference.h"

namespace lutra::test {
namespace {

struct BlockwiseSubject : SubjectOf<BlockwiseSubject, Blockwise> {
  void DrawCreate(Arguments& draw) override {
    for (lutra_datatype* type : {&input, &output, &scale_type}) *type = draw.Datatype();
    if (!draw.Rarely()) (draw.Bool() ? input : output) = draw.OneOf(kScaledTypes);
    block_size = draw.Extent();
    flags = draw.Arithmetic();
  }
  void DrawReshape(Arguments& draw) override {
    shape = draw.AnyShape();
    axis = draw.Axis(shape);
    has_zero_points = draw.Bool();
  }
  Shape ExpectedShape() const override { return shape; }
  std::vector<Tensor> Tensors() const override {
    return {
        {kInput, input, Count(shape)},
        {kInput, scale_type, BlockCount()},
        {kOptionalInput, ScaledType(), has_zero_points && IsCode(ScaledType()) ? BlockCount() : 0},
        {kOutput, output, Count(shape)}};
  }
  // The scales become valid ones of either sign.
  void Prepare(Data& data) const override {
    Random random(BlockCount());
    // In fp8, a smaller one would round to 0.
    const int lowest = IsSmallFloat(scale_type) ? -9 : -20;
    for (size_t i = 0; i < BlockCount(); i++)
      StoreBits(scale_type, data[1].data(), i,
                BitsOf(scale_type,
                       random.Scale(i % 2 ? lowest : -4, i % 2 ? 10 : 0) * (i % 3 ? 1.0 : -1.0)));
  }
  bool IsRight(const Data& data) const override {
    for (size_t i = 0; i < Count(shape); i += CheckingStep(Count(shape))) {
      const Bits expected = Expected(i, data[0].data(), data[1].data(), DataOrNull(data[2]));
      if (!SameElement(output, LoadBits(output, data[3].data(), i), expected)) return false;
    }
    return true;
  }

  bool has_zero_points = true;
};

struct BlocksSubject : SubjectOf<BlocksSubject, Blocks> {
  void DrawCreate(Arguments& draw) override {
    format = draw.Named(lutra_block_format_name);
    datatype = draw.Datatype();
    flags = draw.Flags();
  }
  void DrawReshape(Arguments& draw) override {
    for (size_t* extent : {&rows, &channels}) *extent = draw.Extent();
    if (!draw.Rarely()) channels *= BlockElements(format);
    stride = draw.Stride(channels);
  }
  Shape ExpectedShape() const override {
    return {rows, quantizes ? Blocks{true, format, datatype, 1, channels}.PackedSize() : channels};
  }
  std::vector<Tensor> Tensors() const override {
    if (quantizes) return {{kInput, datatype, Span()}, {kOutput, kQuint8, PackedSize()}};
    return {{kInput, kQuint8, PackedSize()}, {kOutput, datatype, Span()}};
  }
  bool IsRight(const Data& data) const override {
    return FindFault(data[quantizes ? 0 : 1].data(), data[quantizes ? 1 : 0].data()).empty();
  }
};

// The floats are finite, since the sign of a NaN would show in a small float or a block's scale.
Cases Digests() {
  Cases cases;
  for (const lutra_datatype type : kScaledTypes) {
    for (const auto& [from, to] : {std::pair{kFp32, type}, {type, kFp32}})
      cases.push_back({Name(Name("blockwise", from), to),
                       BlockwiseSubject::Of({from, to, kBf16, 32, {kDigestElements - 1}}),
                       FloatsWithin(9)});
  }
  for (const lutra_datatype scales : {kE4m3, kE5m2})
    cases.push_back({Name("blockwise_with_scales_of", scales),
                     BlockwiseSubject::Of({kFp32, kE2m1, scales, 16, {kDigestElements}}),
                     FloatsWithin(9)});
  for (const lutra_block_format format : kBlockFormats) {
    const std::string name =
        lutra_block_format_name(format) +
        std::string(format == lutra_block_format_mxfp4 ? "" : "_with_fp16_scales");
    for (const bool quantizes : {true, false})
      cases.push_back({(quantizes ? "to_" : "from_") + name,
                       BlocksSubject::Of({quantizes, format, kFp32, 5, 288}), FloatsWithin(5)});
  }
  for (const lutra_block_format format : kReadableFormats)
    cases.push_back({Name("dequantize_" + std::string(lutra_block_format_name(format)), kBf16),
                     BlocksSubject::Of({false, format, kBf16, 5, 256})});
  return cases;
}

Cases LargeCases() {
  return {
      {"blockwise", BlockwiseSubject::Of({kFp16, kQint4, kFp16, 32, {2 * kRows, kColumns}})},
      {"quantize blocks", BlocksSubject::Of({true, lutra_block_format_q4_0, kBf16, kRows, 256})},
      {"dequantize blocks",
       BlocksSubject::Of({false, lutra_block_format_mxfp4, kBf16, kRows, 256})}};
}

const Family kFamily("blocks", {{BlockwiseSubject::Of(), BlocksSubject::Of({true, {}, {}}),
                                 BlocksSubject::Of({false, {}, {}})},
                                Digests,
                                LargeCases});

}  // namespace
}  // namespace lutra::test
