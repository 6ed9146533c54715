#include "test/subjects/subject.h"
#include "test/support/int64_reference.h"

namespace lutra::test {
namespace {

struct OrderingSubject : SubjectOf<OrderingSubject, Ordering> {
  void DrawCreate(Arguments& draw) override {
    datatype = draw.Datatype();
    order = draw.Named(lutra_order_name);
    index_datatype = draw.IndexType();
    flags = draw.Rarely() ? LUTRA_FLAG_ZERO_K_IS_EMPTY : draw.Flags();
  }
  void DrawReshape(Arguments& draw) override {
    shape = draw.AnyShape();
    axis = draw.Axis(shape);
    k = kind == Kind::kTopk ? draw.Extent() : 0;
  }
  Shape ExpectedShape() const override {
    Shape kept = shape;
    if (k != 0 || flags != 0) kept[AxisOf(shape, axis)] = k;
    return kept;
  }
  std::vector<Tensor> Tensors() const override {
    const size_t count = Count(ExpectedShape());
    const bool has_indices = kind != Kind::kSort && index_datatype != lutra_datatype_invalid;
    return {{kInput, datatype, Count(shape)},
            {kCopy, datatype, kind == Kind::kArgsort ? 0 : count},
            {kOutput, index_datatype, has_indices ? count : 0}};
  }
  bool IsRight(const Data& data) const override {
    if (Count(ExpectedShape()) == 0) return true;
    const Ordered expected = ExpectedOrder(*this, data[0]);
    return data[1] == expected.values && (data[2].empty() || data[2] == expected.indices);
  }
};

struct SearchSubject : SubjectOf<SearchSubject, Searchsorted> {
  void DrawCreate(Arguments& draw) override {
    datatype = draw.Datatype();
    index_datatype = draw.IndexType();
    side = draw.Named(lutra_side_name);
    flags = draw.Flags();
  }
  void DrawReshape(Arguments& draw) override {
    sequence = draw.AnyShape();
    values = sequence.size() < 2 || draw.Rarely() ? draw.AnyShape() : sequence;
    if (!values.empty()) values.back() = draw.Extent();
  }
  Shape ExpectedShape() const override { return values; }
  std::vector<Tensor> Tensors() const override {
    return {{kInput, datatype, Count(sequence)},
            {kInput, datatype, Count(values)},
            {kOutput, index_datatype, Count(values)}};
  }
  void Prepare(Data& data) const override {
    data[0] = ExpectedOrder({Kind::kTopk, datatype, sequence}, data[0]).values;
  }
  bool IsRight(const Data& data) const override {
    return data[2] == ExpectedIndices(*this, data[0], data[1]);
  }
};

Case Sorting(const Ordering& ordering, const Values& values = AnyValues) {
  // An eager call allocates its workspace.
  return {NameOf(ordering), OrderingSubject::Of(ordering), values, {1, 1}};
}

Cases Digests() {
  Cases cases;
  const Shape row = {kDigestElements};
  const auto add = [&](lutra_datatype type, lutra_datatype indices, const Values& values) {
    cases.push_back(Sorting({Kind::kSort, type, row}, values));
    cases.push_back(Sorting({Kind::kArgsort, type, row, 0, kDescending, indices}, values));
    for (const lutra_order order : {kAscending, kDescending})
      cases.push_back(Sorting({Kind::kTopk, type, row, 0, order, indices, 20}, values));
    cases.push_back({Name("searchsorted", type),
                     SearchSubject::Of({type, indices, lutra_side_right, row, row}), values});
  };
  for (const lutra_datatype type : kElementTypes)
    add(type, type == kFp32 ? kFp32 : kInt32, AnyValues);
  for (const Spread spread : {Spread::kNarrow, Spread::kEveryLength})
    add(kInt64, kInt64, [=](lutra_datatype, size_t count, uint64_t) {
      return PackWide(kInt64, MakeWideRow(spread, count, 3));
    });
  return cases;
}

Cases LargeCases() {
  return {Sorting({Kind::kSort, kFp32, {kRows, kColumns}, 0}),
          Sorting({Kind::kSort, kQint8, {8 * kElements}}),
          Sorting({Kind::kArgsort, kFp32, {kElements}}),
          Sorting({Kind::kSort, kInt64, {kElements}}),
          Sorting({Kind::kTopk, kInt64, {4, kElements}, 1, kAscending, kInt32, 9}),
          Sorting({Kind::kTopk, kFp32, {8 * kElements}, 0, kDescending, kInt32, 9}),
          // Its sequence has subnormals, which flushing to zero would make equal.
          {"searchsorted",
           SearchSubject::Of({kFp32, kFp32, lutra_side_left, {300}, {kRows, kColumns}})}};
}

const Family kFamily("ordering", {{OrderingSubject::Of({Kind::kSort, {}, {}}),
                                   OrderingSubject::Of({Kind::kArgsort, {}, {}}),
                                   OrderingSubject::Of({Kind::kTopk, {}, {}}), SearchSubject::Of()},
                                  Digests,
                                  LargeCases});

}  // namespace
}  // namespace lutra::test
