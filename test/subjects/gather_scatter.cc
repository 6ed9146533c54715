#include "test/subjects/subject.h"
#include "test/support/indexing_reference.h"
#include "test/support/reduction_reference.h"

namespace lutra::test {
namespace {

struct IndexingSubject : SubjectOf<IndexingSubject, Indexing> {
  void DrawCreate(Arguments& draw) override {
    if (scatter) scatter = draw.Named(lutra_scatter_name);
    datatype = draw.Datatype();
    index_datatype = draw.Rarely() ? draw.Datatype() : draw.Bool() ? kInt32 : kInt64;
    flags = draw.Flags();
  }
  void DrawReshape(Arguments& draw) override {
    shape = indices_shape = draw.AnyShape();
    axis = draw.Axis(shape);
    for (size_t d = 0; d < shape.size(); d++) {
      const bool is_free = d == AxisOf(shape, axis) || draw.Rarely();
      indices_shape[d] = is_free ? draw.Extent() : draw.Bool() ? 1 : shape[d];
    }
    strides = draw.Bool() ? Shape() : DenseView(shape).strides;
    for (size_t& stride : strides) stride = draw.Rarely() ? draw.Extent() : 2 * stride;
    excess = draw.Below(8) == 7;
  }
  Shape ExpectedShape() const override { return scatter ? shape : DenseShape(); }
  std::vector<Tensor> Tensors() const override {
    // A scatter with no updates looks at no address.
    const bool is_idle = Count(DenseShape()) == 0;
    return {{kInput, datatype, is_idle ? 0 : ReadSpan()},
            {kInput, index_datatype, is_idle ? 0 : Count(indices_shape)},
            {scatter == lutra_scatter_add ? kOutput : kCopy, datatype, WrittenSpan()}};
  }
  void Prepare(Data& data) const override {
    if (!data[1].empty()) data[1] = PackIndices(index_datatype, Indices());
  }
  bool MustFail(const Data& data) const override {
    return !Expected(*this, data[0], Indices(), data[2]);
  }
  bool IsRight(const Data& data) const override {
    // The sums grow with each run, of which the fuzzer makes fewer than this.
    constexpr int kMostRuns = 24;
    const Wides indices = Indices();
    Bytes expected(data[2].size());
    for (int runs = 0; runs < (scatter == lutra_scatter_add ? kMostRuns : 1); runs++) {
      expected = Expected(*this, data[0], indices, expected).value_or(Bytes());
      if (expected == data[2] || reductions::SameTensors(datatype, expected, data[2])) return true;
    }
    return false;
  }

  Wides Indices() const {
    Random random(1);
    const auto length = static_cast<int>(Length() + excess);
    Wides indices(Count(DenseShape()) == 0 ? 0 : Count(indices_shape));
    for (int64_t& index : indices) index = random.Between(-length, length - 1);
    return indices;
  }

  // How far the indices may be out of range.
  size_t excess = 0;
};

Cases Digests() {
  const auto of = IndexingSubject::Of;
  Cases cases = {{"gather", of({std::nullopt, kFp32, kInt64, {30, 50}, {20, 50}})},
                 {"scatter", of({lutra_scatter_replace, kQint8, kInt32, {30, 50}, {30, 20}, 1})}};
  for (const lutra_datatype type : {kFp32, kFp16, kBf16, kInt32, kInt64}) {
    cases.push_back(
        {Name("scatter_add", type), of({lutra_scatter_add, type, kInt32, {300}, {900}})});
    cases.push_back(
        {Name("scatter_add_rows", type), of({lutra_scatter_add, type, kInt64, {5, 150}, {10, 1}})});
  }
  return cases;
}

Cases LargeCases() {
  const Shape shape = {kRows, kColumns};
  return {{"gather", IndexingSubject::Of({std::nullopt, kFp32, kInt32, shape, shape})},
          {"scatter", IndexingSubject::Of({lutra_scatter_add, kFp32, kInt64, shape, shape, 1}),
           FloatsWithin(1)}};
}

const Family kFamily("gather_scatter", {{IndexingSubject::Of({std::nullopt, kFp32, kInt32}),
                                         IndexingSubject::Of({lutra_scatter_add, kFp32, kInt32})},
                                        Digests,
                                        LargeCases});

}  // namespace
}  // namespace lutra::test
