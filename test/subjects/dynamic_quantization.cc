#include "test/subjects/subject.h"
#include "test/support/blocks_reference.h"
#include "test/support/quantized_reference.h"
#include "test/support/row_reference.h"

namespace lutra::test {
namespace {

struct QuantizeRowsSubject : SubjectOf<QuantizeRowsSubject, QuantizeRows> {
  void DrawCreate(Arguments& draw) override {
    input = draw.Datatype();
    output = draw.Datatype();
    scheme = draw.Named(lutra_scheme_name);
    flags = draw.Arithmetic();
    flags |= draw.Flags(LUTRA_FLAG_PAD_FOR_XNNPACK);
    const lutra_quantization_params limits = draw.Quantization(output);
    quant_min = limits.quant_min;
    quant_max = limits.quant_max;
  }
  void DrawReshape(Arguments& draw) override {
    for (size_t* extent : {&rows, &channels}) *extent = draw.Extent();
    for (size_t* stride : {&input_stride, &output_stride}) *stride = draw.Stride(channels);
  }
  Shape ExpectedShape() const override { return {rows, channels}; }
  std::vector<Tensor> Tensors() const override {
    return {{kInput, input, Span(input_stride)},
            {kOutput, output, Span(output_stride)},
            {kOutput, kInt32, 2 * Records()},
            {kOutput, kFp32, Records()}};
  }
  bool IsRight(const Data& data) const override {
    return FindFault(data[0].data(), data[1].data(), data[2].data(), data[3].data()).empty();
  }
};

// lutra_run_choose_quantization_nc, which is only eager.
struct ChoiceSubject : Subject {
  ChoiceSubject(const QuantizeRows& arguments, bool by_row)
      : call(arguments), results(by_row ? call.rows : 1) {}
  lutra_status Run(Mode, const Addresses& at, pthreadpool_t pool) const override {
    const auto granularity =
        results == 1 ? lutra_granularity_per_tensor : lutra_granularity_per_row;
    return lutra_run_choose_quantization_nc(call.input, call.output, call.scheme, 0, 0, granularity,
                                            0, call.rows, call.channels, call.channels, pool, at[0],
                                            at[1]);
  }
  std::vector<Tensor> Tensors() const override {
    return {{kInput, call.input, call.rows * call.channels}, {kOutput, kInt32, 4 * results}};
  }
  bool IsRight(const Data& data) const override {
    const size_t length = call.rows * call.channels / results;
    std::vector<lutra_quantization_params> expected(results);
    for (size_t i = 0; i < results; i++) {
      float min = 0, max = 0;
      for (size_t j = i * length; j < (i + 1) * length; j++) {
        const auto x =
            static_cast<float>(ValueOf(call.input, LoadBits(call.input, data[0].data(), j)));
        if (std::isfinite(x)) min = std::min(min, x), max = std::max(max, x);
      }
      lutra_choose_quantization(call.output, call.scheme, 0, 0, min, max, &expected[i]);
    }
    return std::equal(data[1].begin(), data[1].end(), reinterpret_cast<uint8_t*>(expected.data()));
  }

  QuantizeRows call;
  size_t results;
};

constexpr lutra_scheme kAsymmetric = lutra_scheme_asymmetric;

Cases Digests() {
  Cases cases;
  for (const uint32_t flags : {0u, kExecuTorch, kOnnx})
    cases.push_back({std::string("quantize_rows ") + ArithmeticName(flags),
                     QuantizeRowsSubject::Of({kFp32, kQint8, kAsymmetric, flags, 5, 300}),
                     FloatsWithin(5)});
  const QuantizeRows padded = {kBf16, kQint8, kAsymmetric, LUTRA_FLAG_PAD_FOR_XNNPACK, 5, 300};
  cases.push_back({"quantize_rows_padded", QuantizeRowsSubject::Of(padded)});
  for (const lutra_datatype type : kRowFloats) {
    for (const lutra_scheme scheme : {kAsymmetric, lutra_scheme_symmetric})
      cases.push_back(
          {Name(std::string("choose_") + lutra_scheme_name(scheme), type),
           std::make_shared<ChoiceSubject>(QuantizeRows{type, kQuint8, scheme, 0, 300, 5}, true)});
  }
  return cases;
}

Cases LargeCases() {
  const QuantizeRows many = {kBf16, kQint8, kAsymmetric, 0, 8 * kRows, kColumns};
  return {{"quantize rows",
           QuantizeRowsSubject::Of({kFp32, kQint8, kAsymmetric, 0, kRows, 2 * kColumns})},
          {"choose for each row", std::make_shared<ChoiceSubject>(many, true), AnyValues, {0, 0}},
          {"choose for a tensor", std::make_shared<ChoiceSubject>(many, false), AnyValues, {0, 0}}};
}

const Family kFamily("dynamic_quantization", {{QuantizeRowsSubject::Of()}, Digests, LargeCases});

}  // namespace
}  // namespace lutra::test
