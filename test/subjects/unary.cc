#include <cmath>
#include <cstring>

#include "test/subjects/subject.h"
#include "test/support/elementwise_calls.h"
#include "test/support/int64_reference.h"

namespace lutra::test {
namespace {

struct UnarySubject : SubjectOf<UnarySubject, UnaryCall> {
  void DrawCreate(Arguments& draw) override {
    if (draw.Rarely()) {
      *this = *Of({{lutra_unary_convert, kQuint8, kQuint8}, {}, Table(draw.Read(2))});
      unary.flags = draw.Flags();
      return;
    }
    unary.type = draw.Bool() ? lutra_unary_convert : draw.Named(lutra_unary_operator_name);
    unary.input = draw.Datatype();
    unary.output = draw.Bool() ? draw.Datatype() : unary.input;
    unary.params = draw.UnaryParams();
    unary.input_quantization = draw.Quantization(unary.input);
    unary.output_quantization = draw.Quantization(unary.output);
    unary.flags = draw.Arithmetic();
    unary.flags |= draw.OneOf({0, 0, 0, LUTRA_FLAG_TRUNCATE, LUTRA_FLAG_NO_SATURATION});
  }
  void DrawReshape(Arguments& draw) override {
    rows = {draw.Extent(), draw.Extent()};
    for (size_t* stride : {&rows.input_stride, &rows.output_stride})
      *stride = draw.Stride(rows.channels);
  }
  Shape ExpectedShape() const override { return {rows.batch_size, rows.channels}; }
  std::vector<Tensor> Tensors() const override {
    return {{kInput, unary.input, rows.Span(rows.input_stride)},
            {kOutput, unary.output, rows.Span(rows.output_stride)}};
  }
  bool IsRight(const Data& data) const override {
    const size_t count = rows.batch_size * rows.channels;
    for (size_t i = 0; i < count; i += CheckingStep(count)) {
      const size_t row = i / rows.channels, channel = i % rows.channels;
      if (!Gives(LoadWide(unary.input, data[0], row * rows.input_stride + channel),
                 LoadWide(unary.output, data[1], row * rows.output_stride + channel)))
        return false;
    }
    return true;
  }

  bool Gives(int64_t x, int64_t y) const {
    if (!table.empty()) return y == table[x];
    if (unary.input == kFp64) {
      double real;
      std::memcpy(&real, &x, sizeof real);
      return SameElement(unary.output, y, BitsOf(unary.output, real));
    }
    if (unary.input == kInt64 || unary.output == kInt64) return y == ExpectedWide(unary, x);
    return Judge(unary, x, y).is_right;
  }
  static Bytes Table(uint64_t seed) { return Pack(kQuint8, Random(seed).Elements(kQuint8, 256)); }
};

Case OnOneRow(const Unary& unary, size_t count, const Values& values = AnyValues) {
  const char* variant =
      unary.flags == LUTRA_FLAG_TRUNCATE ? "truncating" : ArithmeticName(unary.flags);
  return {NameOf(unary) + " " + variant, UnarySubject::Of({unary, {1, count}}), values};
}

// Values of fp32, and their neighbours in fp64.
Bytes Doubles(lutra_datatype, size_t count, uint64_t seed) {
  Random random(seed);
  std::vector<double> values(count);
  for (double& value : values) {
    value = ValueOf(kFp32, random.Element(kFp32));
    if (random.Between(0, 1)) value = std::nextafter(value, random.Between(0, 1) ? 0 : 2 * value);
  }
  const auto* bytes = reinterpret_cast<const uint8_t*>(values.data());
  return {bytes, bytes + count * sizeof(double)};
}

Cases Digests() {
  Cases cases;
  for (Unary unary : SupportedUnaries()) {
    for (const uint32_t flags : kArithmetics) {
      unary.flags = flags;
      const bool is_tflite_leaky_relu =
          flags == kTfLite && unary.type == lutra_unary_leaky_relu && IsCode(unary.input);
      if (flags == 0 || HasFrameworkArithmetic(unary) || is_tflite_leaky_relu)
        cases.push_back(OnOneRow(unary, kDigestElements));
    }
  }
  for (const Unary& unary : Int64Unaries()) cases.push_back(OnOneRow(unary, kDigestElements));
  for (const lutra_datatype type : {kFp32, kFp16, kBf16})
    cases.push_back(OnOneRow({lutra_unary_convert, kFp64, type}, kDigestElements, Doubles));
  // An odd count leaves half a byte of 4-bit codes. A small float's NaN may have either sign.
  for (const lutra_datatype type : kScaledTypes) {
    const lutra_quantization_params codes = {IsCode(type) ? 3 : 0, 0.37f, 0, 0};
    for (const auto& [from, to] : {std::pair{kFp32, type}, {type, kFp32}})
      cases.push_back(OnOneRow({lutra_unary_convert, from, to, {}, codes, codes},
                               kDigestElements - 1, FloatsWithin(9)));
  }
  return cases;
}

Cases LargeCases() {
  const Unary exp = TypicalUnary(lutra_unary_exp, kFp32, kFp32),
              bytes = {lutra_unary_convert, kQuint8, kQuint8};
  return {{"strided exp", UnarySubject::Of({exp, {kRows, 90, kColumns, 95}})},
          {"lut", UnarySubject::Of({bytes, {1, 8 * kElements}, UnarySubject::Table(1)})},
          OnOneRow({lutra_unary_convert, kFp16, kE2m1, {}, {}, {0, 0.3f, 0, 0}}, 2 * kElements),
          OnOneRow({lutra_unary_gelu, kQint16, kQint16, {}, kCodes, kCodes}, 2 * kElements)};
}

const Family kFamily("unary", {{UnarySubject::Of()}, Digests, LargeCases});

}  // namespace
}  // namespace lutra::test
