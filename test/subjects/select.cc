#include "test/subjects/subject.h"
#include "test/support/elementwise_calls.h"

namespace lutra::test {
namespace {

struct SelectSubject : SubjectOf<SelectSubject, Select> {
  void DrawCreate(Arguments& draw) override {
    datatype = draw.Datatype();
    flags = draw.Flags();
  }
  void DrawReshape(Arguments& draw) override {
    Random random(draw.Read(2));
    const Shape full = draw.AnyShape();
    views.resize(3);
    for (View& view : views) view = RandomView(random, draw.Within(full));
  }
  Shape ExpectedShape() const override { return Broadcast(views); }
  std::vector<Tensor> Tensors() const override {
    return {{kInput, kBool, views[0].Span()},
            {kInput, datatype, views[1].Span()},
            {kInput, datatype, views[2].Span()},
            {kCopy, datatype, Count(Broadcast(views))}};
  }
  bool IsRight(const Data& data) const override {
    return data[3] == Expected(data[0].data(), data[1].data(), data[2].data());
  }
};

Cases Digests() {
  Cases cases;
  const View row = DenseView({50}), matrix = DenseView({15, 50});
  for (const lutra_datatype type : {kQuint8, kBf16, kFp32, kInt64})
    cases.push_back({Name("select", type), SelectSubject::Of({type, {row, matrix, matrix}})});
  return cases;
}

Cases LargeCases() {
  return {{"select",
           SelectSubject::Of(
               {kFp32, {DenseView({kColumns}), DenseView({kRows, kColumns}), DenseView({})}})}};
}

const Family kFamily("select", {{SelectSubject::Of()}, Digests, LargeCases});

}  // namespace
}  // namespace lutra::test
