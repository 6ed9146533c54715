#include <algorithm>

#include "test/subjects/subject.h"

namespace lutra::test {
namespace {

struct TakeSubject : SubjectOf<TakeSubject, Take> {
  void DrawCreate(Arguments& draw) override {
    datatype = draw.Datatype();
    index_datatype = draw.UpTo(kInt64, kInt32);
    mode = draw.Named(lutra_take_mode_name);
    flags = draw.Flags();
  }
  void DrawReshape(Arguments& draw) override {
    for (Shape* shape : {&data_shape, &indices_shape}) *shape = draw.AnyShape();
    axis = draw.Axis(data_shape);
    batch_dims = static_cast<size_t>(draw.Between(0, 2));
    for (size_t d = 0; d < std::min({batch_dims, data_shape.size(), indices_shape.size()}); d++)
      indices_shape[d] = draw.Rarely() ? draw.Extent() : data_shape[d];
    const int64_t root = draw.Between(0, 9);
    index_limit = root * root + 1;
  }
  Shape ExpectedShape() const override { return OutputShape(*this); }
  std::vector<Tensor> Tensors() const override {
    return {{kInput, datatype, Count(data_shape)},
            {kInput, index_datatype, Count(indices_shape)},
            {kCopy, datatype, Count(OutputShape(*this))}};
  }
  void Prepare(Data& data) const override { data[1] = PackIndices(index_datatype, Indices()); }
  bool MustFail(const Data& data) const override { return !Expected(*this, data[0], Indices()); }
  bool IsRight(const Data& data) const override {
    return data[2] == Expected(*this, data[0], Indices());
  }

  std::vector<int64_t> Indices() const {
    Random random(static_cast<uint64_t>(index_limit));
    std::vector<int64_t> indices(Count(indices_shape));
    for (int64_t& index : indices) {
      index = static_cast<int32_t>(random.Next()) % index_limit;
      if (index_datatype == kQuint8) index = std::abs(index) & 255;
    }
    return indices;
  }

  // On their magnitudes.
  int64_t index_limit = kDigestElements;
};

Cases Digests() {
  Cases cases;
  for (const lutra_datatype type : {kFp32, kBf16, kQint8, kInt64})
    cases.push_back(
        {Name("take", type),
         TakeSubject::Of(
             {type, kInt32, lutra_take_mode_checked, {kDigestElements}, {kDigestElements}})});
  return cases;
}

Cases LargeCases() {
  return {
      {"take", TakeSubject::Of({kFp32, kInt32, lutra_take_mode_wrap, {kRows}, {kRows, kColumns}})}};
}

const Family kFamily("take", {{TakeSubject::Of()}, Digests, LargeCases});

}  // namespace
}  // namespace lutra::test
