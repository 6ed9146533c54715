#include "test/subjects/subject.h"
#include "test/support/elementwise_calls.h"
#include "test/support/int64_reference.h"

namespace lutra::test {
namespace {

struct BinarySubject : SubjectOf<BinarySubject, BinaryCall> {
  void DrawCreate(Arguments& draw) override {
    binary = {draw.Named(lutra_binary_operator_name), draw.Datatype()};
    for (auto* side : {&binary.a, &binary.b, &binary.output})
      *side = draw.Quantization(binary.datatype);
    binary.flags = draw.Arithmetic();
  }
  void DrawReshape(Arguments& draw) override {
    const Shape full = draw.AnyShape();
    for (Shape* shape : {&a, &b}) *shape = draw.Within(full);
  }
  Shape ExpectedShape() const override { return OutputShape(); }
  std::vector<Tensor> Tensors() const override {
    return {{kInput, binary.datatype, Count(a)},
            {kInput, binary.datatype, Count(b)},
            {kOutput, OutputType(binary), Count(OutputShape())}};
  }
  bool IsRight(const Data& data) const override {
    const lutra_datatype type = binary.datatype;
    const Shape shape = OutputShape();
    for (size_t i = 0; i < Count(shape); i += CheckingStep(Count(shape))) {
      const int64_t left = LoadWide(type, data[0], DenseView(a).Offset(shape, i)),
                    right = LoadWide(type, data[1], DenseView(b).Offset(shape, i)),
                    y = LoadWide(OutputType(binary), data[2], i);
      if (type == kInt64 ? y != ExpectedWide(binary.type, left, right)
                         : !Judge(binary, left, right, y).is_right)
        return false;
    }
    return true;
  }
};

Cases Digests() {
  Cases cases;
  const auto add = [&](const Binary& binary, const char* scales) {
    cases.push_back({NameOf(binary) + scales,
                     BinarySubject::Of({binary, {kDigestElements}, {kDigestElements}})});
  };
  for (Binary binary : SupportedBinaries()) {
    add(binary, "");
    if (!IsCode(binary.datatype)) continue;
    // Scales so far apart that each takes another kernel.
    binary.a.scale *= 300;
    add(binary, " far apart");
    binary.a.scale *= 1e20f;
    add(binary, " very far apart");
  }
  for (const lutra_binary_operator type : Int64Binaries()) add({type, kInt64}, "");
  return cases;
}

Cases LargeCases() {
  return {
      {"divide", BinarySubject::Of({{lutra_binary_divide, kFp32}, {kRows, kColumns}, {kColumns}})}};
}

const Family kFamily("binary", {{BinarySubject::Of()}, Digests, LargeCases});

}  // namespace
}  // namespace lutra::test
