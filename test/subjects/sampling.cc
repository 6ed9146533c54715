#include "test/subjects/subject.h"
#include "test/support/sampling_reference.h"

namespace lutra::test {
namespace {

struct SampleSubject : SubjectOf<SampleSubject, Sample> {
  void DrawCreate(Arguments& draw) override {
    datatype = draw.Datatype();
    sampling = {0, 1, 0, draw.Bool() ? static_cast<uint32_t>(draw.Extent()) : 0};
    for (float* parameter : {&sampling.temperature, &sampling.top_p, &sampling.min_p}) {
      if (draw.Bool()) *parameter = draw.Float();
    }
    flags = draw.Flags();
  }
  void DrawReshape(Arguments& draw) override {
    for (size_t* extent : {&rows, &channels}) *extent = draw.Extent();
    stride = draw.Stride(channels);
  }
  Shape ExpectedShape() const override { return {rows}; }
  std::vector<Tensor> Tensors() const override {
    return {{kInput, datatype, Span()}, {kInput, kFp32, rows}, {kOutput, kInt32, rows}};
  }
  void Prepare(Data& data) const override {
    data[1] = Pack(kFp32, Uniform(kFp32, rows, 0.5, 0.4999, channels));
  }
  bool MustFail(const Data& data) const override {
    const std::vector<Bits> logits = Unpack(datatype, data[0]);
    for (size_t row = 0; row < rows; row++) {
      if (!Distribution(*this, logits, row).IsValid()) return true;
    }
    return false;
  }
  bool IsRight(const Data& data) const override {
    const std::vector<Bits> logits = Unpack(datatype, data[0]), draws = Unpack(kFp32, data[1]),
                            tokens = Unpack(kInt32, data[2]);
    for (size_t row = 0; row < rows; row++) {
      const auto drawn = static_cast<float>(ValueOf(kFp32, draws[row]));
      if (!Distribution(*this, logits, row).Allows(drawn, tokens[row])) return false;
    }
    return true;
  }
};

Cases Digests() {
  Cases cases;
  for (const lutra_datatype type : kRowFloats) {
    for (const uint32_t top_k : {0, 40})
      cases.push_back({Name("sample_" + std::to_string(top_k), type),
                       SampleSubject::Of({type, {0.8f, 0.9f, 0.01f, top_k}, 8, 300}),
                       FloatsWithin(4)});
  }
  return cases;
}

// Even scalar sorts a row of 16 without a workspace.
Cases LargeCases() {
  const auto of = SampleSubject::Of;
  const Values near = FloatsWithin(0.5);
  return {{"sample", of({kFp32, {0.1f, 0.9f, 0, 0}, kElements / 16, 16}), near},
          {"sample from a long row", of({kFp32, {0.01f, 0.9f, 0, 0}, 1, kElements}), near, {1, 1}}};
}

const Family kFamily("sampling", {{SampleSubject::Of()}, Digests, LargeCases});

}  // namespace
}  // namespace lutra::test
