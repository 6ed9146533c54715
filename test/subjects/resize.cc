#include "test/subjects/subject.h"
#include "test/support/resize_reference.h"

namespace lutra::test {
namespace {

struct ResizeSubject : SubjectOf<ResizeSubject, Resize> {
  void DrawCreate(Arguments& draw) override {
    interpolation = draw.Named(lutra_interpolation_name);
    alignment = draw.Named(lutra_alignment_name);
    datatype = draw.Datatype();
    flags = draw.Flags();
  }
  void DrawReshape(Arguments& draw) override {
    shape = {static_cast<size_t>(draw.Between(0, 2)), draw.Extent(), draw.Extent(), draw.Extent()};
    for (size_t* extent : {&height, &width}) *extent = draw.Extent();
  }
  Shape ExpectedShape() const override { return OutputShape(*this); }
  std::vector<Tensor> Tensors() const override {
    return {{kInput, datatype, Count(shape)},
            {interpolation == kNearest ? kCopy : kOutput, datatype, Count(ExpectedShape())}};
  }
  bool IsRight(const Data& data) const override {
    return FindFault(*this, data[0], data[1]).empty();
  }
};

Cases Digests() {
  Cases cases;
  for (const lutra_alignment alignment : kAlignments) {
    const std::string name = std::string("resize_") + lutra_alignment_name(alignment);
    for (const lutra_datatype type : {kFp32, kFp16, kBf16, kQint8, kQuint8}) {
      cases.push_back({Name(name + "_bilinear", type),
                       ResizeSubject::Of({kBilinear, alignment, type, {1, 3, 7, 37}, 5, 6})});
    }
    cases.push_back({name + "_nearest",
                     ResizeSubject::Of({kNearest, alignment, kQuint8, {1, 13, 17, 3}, 9, 41})});
  }
  return cases;
}

Cases LargeCases() {
  const Shape shape = {1, 13, 17, kColumns};
  const lutra_alignment alignment = lutra_alignment_half_pixel;
  return {{"bilinear resize",
           ResizeSubject::Of({kBilinear, alignment, kFp32, shape, 24, 30}),
           FloatsWithin(1),
           {1, 1}},
          {"nearest resize",
           ResizeSubject::Of({kNearest, alignment, kFp32, shape, 24, 30}),
           AnyValues,
           {1, 1}}};
}

const Family kFamily("resize", {{ResizeSubject::Of()}, Digests, LargeCases});

}  // namespace
}  // namespace lutra::test
