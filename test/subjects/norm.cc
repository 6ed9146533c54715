#include "test/subjects/subject.h"
#include "test/support/norm_reference.h"

namespace lutra::test {
namespace {

struct NormSubject : SubjectOf<NormSubject, Norm> {
  void DrawCreate(Arguments& draw) override {
    type = draw.Named(lutra_norm_name);
    datatype = draw.Datatype();
    epsilon = draw.Float();
    flags = draw.Flags(LUTRA_FLAG_FP32_WEIGHTS);
  }
  void DrawReshape(Arguments& draw) override {
    for (size_t* extent : {&rows, &channels}) *extent = draw.Extent();
    for (size_t* stride : {&input_stride, &output_stride}) *stride = draw.Stride(channels);
    for (bool* has : {&has_residual, &has_weight, &has_bias}) *has = draw.Bool();
  }
  Shape ExpectedShape() const override { return {rows, channels}; }
  std::vector<Tensor> Tensors() const override {
    return {{kInput, datatype, Span(input_stride)},
            {kOptionalInput, datatype, has_residual ? Span(input_stride) : 0},
            {kOptionalInput, WeightType(), has_weight ? channels : 0},
            {kOptionalInput, WeightType(), has_bias ? channels : 0},
            {kOutput, datatype, 0},
            {kOutput, datatype, Span(output_stride)}};
  }
  bool IsRight(const Data& data) const override {
    const auto tensor = [&](size_t i) { return Unpack(Tensors()[i].type, data[i]); };
    return FindFault(*this, {tensor(0), tensor(1), tensor(2), tensor(3)}, tensor(5)).empty();
  }

  bool has_residual = true, has_weight = true, has_bias = true;
};

struct GroupNormSubject : SubjectOf<GroupNormSubject, GroupNorm> {
  void DrawCreate(Arguments& draw) override {
    datatype = draw.Datatype();
    groups = draw.Extent();
    epsilon = draw.Float();
    flags = draw.Flags(LUTRA_FLAG_FP32_WEIGHTS);
  }
  void DrawReshape(Arguments& draw) override {
    shape = {draw.Extent(), draw.Extent(), draw.Extent() * (draw.Rarely() ? 1 : groups)};
    for (bool* has : {&has_weight, &has_bias}) *has = draw.Bool();
  }
  Shape ExpectedShape() const override { return shape; }
  std::vector<Tensor> Tensors() const override {
    return {{kInput, datatype, Count(shape)},
            {kOptionalInput, WeightType(), has_weight ? shape[2] : 0},
            {kOptionalInput, WeightType(), has_bias ? shape[2] : 0},
            {kOutput, datatype, Count(shape)}};
  }
  bool IsRight(const Data& data) const override {
    const auto tensor = [&](size_t i) { return Unpack(Tensors()[i].type, data[i]); };
    return FindFault(*this, {tensor(0), {}, tensor(1), tensor(2)}, tensor(3)).empty();
  }

  bool has_weight = true, has_bias = true;
};

Cases Digests() {
  Cases cases;
  for (const lutra_datatype type : kRowFloats) {
    cases.push_back(
        {Name("group_norm", type), GroupNormSubject::Of({type, 5, {1, 11, 135}}), FloatsWithin(3)});
    cases.push_back({Name("instance_norm", type), GroupNormSubject::Of({type, 3, {2, 251, 3}}),
                     FloatsWithin(3)});
    cases.push_back(
        {Name("group_norm_of_pairs", type), GroupNormSubject::Of({type, 100, {3, 1, 200}})});
  }
  for (const lutra_norm type : kNorms) {
    for (const lutra_datatype datatype : kRowFloats) {
      const std::string name = Name(std::string(lutra_norm_name(type)) + "_norm", datatype);
      cases.push_back({name + "_499", NormSubject::Of({type, datatype, 3, 499}), FloatsWithin(3)});
      const Norm mixed = {type, datatype, 3, 499, 1e-5f, 499, 499, LUTRA_FLAG_FP32_WEIGHTS};
      cases.push_back({name + "_with_fp32_weights", NormSubject::Of(mixed), FloatsWithin(3)});
      // Rows this short can have every kind of number, and some of them are still finite.
      const auto subject = NormSubject::Of({type, datatype, 500, 3});
      subject->has_weight = subject->has_bias = false;
      cases.push_back({name + "_3", subject});
    }
  }
  return cases;
}

Cases LargeCases() {
  return {{"layer norm", NormSubject::Of({lutra_norm_layer, kFp32, 2 * kRows, kColumns}),
           FloatsWithin(1)},
          {"rms norm of a long row",
           NormSubject::Of({lutra_norm_rms, kFp32, 1, 4 * kElements}),
           FloatsWithin(1),
           {1, 1}},
          {"group norm",
           GroupNormSubject::Of({kFp32, 4, {1, 2 * kRows, kColumns}}),
           FloatsWithin(1),
           {1, 1}}};
}

const Family kFamily("norm", {{NormSubject::Of(), GroupNormSubject::Of()}, Digests, LargeCases});

}  // namespace
}  // namespace lutra::test
