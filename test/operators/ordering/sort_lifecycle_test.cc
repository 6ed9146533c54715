// What sort, argsort and topk refuse, and the size of their workspace.
#include "test/support/fake_pool.h"
#include "test/support/ordering_reference.h"
#include "test/support/runners.h"

namespace lutra::test {
namespace {

Operator Created(const Ordering& ordering) {
  Operator op;
  EXPECT_TRUE(Succeeds(Create(ordering, &op)));
  return op;
}

lutra_status Reshapes(const Ordering& ordering) {
  size_t size;
  return ordering.Reshape(Created(ordering).get(), &size, nullptr);
}

TEST(Workspace, IsSixteenBytesAnElementOfTheRowsInFlight) {
  for (const Kind kind : kKinds) {
    for (const lutra_datatype type : Sampled<lutra_datatype>({kFp32, kFp16, kQint8, kInt64}, 2)) {
      for (const size_t n : {1, 100, 1024, 16384, 40000, 60000, 1000000}) {
        for (const size_t threads : {1, 2, 16}) {
          for (const size_t k : {size_t{0}, size_t{1}, std::min<size_t>(n, 1024)}) {
            for (const Shape& shape :
                 {Shape{1, n, 1}, Shape{40, n, 1}, Shape{1, n, 2}, Shape{2, n, 6}}) {
              const Ordering ordering = {kind, type, shape, 1, kAscending, kInt64, k};
              const size_t rows = std::min(shape[0] * shape[2], threads * shape[2]);
              ASSERT_LE(WorkspaceSize(ordering, FakePool(threads)),
                        16 * rows * n + 256000 * threads)
                  << NameOf(ordering);
            }
          }
        }
      }
    }
  }
}

TEST(Workspace, IsTheCountsForASortOfCodes) {
  for (const size_t n :
       {size_t{100000}, SIZE_MAX > UINT32_MAX ? size_t{UINT32_MAX} + 9 : size_t{1} << 30})
    EXPECT_LE(WorkspaceSize(Ordering{Kind::kSort, kQint8, {n}, 0}), 2200u) << n;
}

TEST(Workspace, DoesNotGrowWithTheAxisForSmallK) {
  for (const lutra_datatype type : {kFp32, kInt64}) {
    for (const size_t k : {1, 50, 1024}) {
      const auto size = [&](size_t n) {
        return WorkspaceSize(Ordering{Kind::kTopk, type, {n}, 0, kAscending, kInt32, k});
      };
      EXPECT_EQ(size(200000), size(250000000));
      EXPECT_LE(size(250000000), 256000u);
    }
  }
}

TEST(Ordering, RunsOnAnyPoolWhicheverReshapeSaw) {
  for (const Shape& shape : {Shape{9, 4000}, Shape{1, 40000}}) {
    const Ordering ordering = {Kind::kArgsort, kFp32, shape};
    const std::vector<Bits> input = MakeRow(Pattern::kMixed, kFp32, Count(shape), 1);
    const Bytes expected = Expected(ordering, input).indices;
    const Operator op = Created(ordering);
    for (pthreadpool_t reshaped : {pthreadpool_t{}, FakePool(5)}) {
      for (pthreadpool_t run : {pthreadpool_t{}, Pool(), FakePool(9)}) {
        size_t size = 0;
        ASSERT_TRUE(Succeeds(ordering.Reshape(op.get(), &size, reshaped)));
        Bytes workspace(size + 1), indices(expected.size());
        ASSERT_TRUE(Succeeds(
            lutra_setup_argsort_nd(op.get(), &workspace[1], input.data(), indices.data())));
        ASSERT_TRUE(Succeeds(lutra_run_operator(op.get(), run)));
        EXPECT_TRUE(indices == expected);
      }
    }
  }
}

TEST(Ordering, RefusesAtCreate) {
  lutra_operator_t op = nullptr;
  EXPECT_TRUE(IsUnsupported(lutra_create_sort_nd(kFp64, kAscending, 0, &op), "datatype is fp64"));
  EXPECT_TRUE(
      IsInvalid(lutra_create_sort_nd(kFp32, static_cast<lutra_order>(2), 0, &op), "order is 2"));
  EXPECT_TRUE(IsInvalid(lutra_create_sort_nd(kFp32, kAscending, 1, &op), "flags is 0x1"));
  EXPECT_TRUE(IsInvalid(lutra_create_sort_nd(kFp32, kAscending, 0, nullptr), "op_out"));
  EXPECT_TRUE(IsUnsupported(lutra_create_topk_nd(kFp32, kFp16, kAscending, 0, &op),
                            "index_datatype is fp16"));
  EXPECT_TRUE(IsInvalid(lutra_create_argsort_nd(kFp32, lutra_datatype_invalid, kAscending, 0, &op),
                        "index_datatype is 0"));
  EXPECT_EQ(op, nullptr);
}

TEST(Ordering, RefusesAtReshape) {
  EXPECT_TRUE(IsInvalid(Reshapes({Kind::kSort, kFp32, {2, 3}, 2}), "axis is 2"));
  EXPECT_TRUE(IsInvalid(Reshapes({Kind::kSort, kFp32, {}, 0}), "axis is 0"));
  EXPECT_TRUE(IsUnsupported(Reshapes({Kind::kSort, kFp32, Shape(9, 1)}), "num_dims is 9"));
  EXPECT_TRUE(
      IsInvalid(Reshapes({Kind::kTopk, kFp32, {2, 3}, 1, kAscending, kInt32, 4}), "k is 4"));
  EXPECT_TRUE(Succeeds(Reshapes({Kind::kArgsort, kQint8, {(1 << 24) + 1}, 0, kAscending, kFp32})));
  EXPECT_TRUE(IsInvalid(Reshapes({Kind::kArgsort, kQint8, {(1 << 24) + 2}, 0, kAscending, kFp32}),
                        "exact up to 16777216"));
  EXPECT_TRUE(
      IsInvalid(Reshapes({Kind::kSort, kFp32, {SIZE_MAX / 4, 2}}), "size of input overflows"));
  EXPECT_TRUE(IsInvalid(Reshapes({Kind::kSort, kFp32, {SIZE_MAX / 9}}), "workspace overflows"));
  if (sizeof(size_t) == 8) {
    const size_t n = size_t{INT32_MAX} + 2;
    EXPECT_TRUE(
        IsInvalid(Reshapes({Kind::kTopk, kFp32, {n}, 0, kAscending, kInt32, 1}), "is int32"));
    EXPECT_TRUE(Succeeds(Reshapes({Kind::kTopk, kFp32, {n}, 0, kAscending, kInt64, 1})));
    EXPECT_TRUE(
        IsUnsupported(Reshapes({Kind::kArgsort, kFp32, {n}, 0, kAscending, kInt64}), "2^31"));
    EXPECT_TRUE(IsUnsupported(Reshapes({Kind::kSort, kInt64, {n}}), "2^31"));
  }
}

TEST(Ordering, RefusesAtSetupAndStaysUsable) {
  const Ordering ordering = {Kind::kTopk, kFp32, {4}, 0, kDescending, kInt32, 2};
  const Operator owner = Created(ordering);
  lutra_operator_t op = owner.get();
  float x[] = {1, 4, 2, 3}, values[2] = {};
  int32_t indices[2] = {};
  size_t size = 0;
  EXPECT_TRUE(
      Fails(lutra_setup_topk_nd(op, x, x, values, indices), lutra_status_invalid_state, "reshape"));
  EXPECT_TRUE(IsInvalid(ordering.Reshape(op, nullptr, nullptr), "workspace_size is NULL"));
  ASSERT_TRUE(Succeeds(ordering.Reshape(op, &size, nullptr)));
  EXPECT_TRUE(Fails(lutra_run_operator(op, nullptr), lutra_status_invalid_state, "setup"));
  Bytes memory(size);
  void* workspace = memory.data();
  ASSERT_TRUE(Succeeds(lutra_setup_topk_nd(op, workspace, x, values, indices)));
  EXPECT_TRUE(IsInvalid(lutra_setup_topk_nd(op, nullptr, x, values, indices), "workspace is NULL"));
  EXPECT_TRUE(IsInvalid(lutra_setup_topk_nd(op, workspace, x, nullptr, nullptr), "both NULL"));
  EXPECT_TRUE(IsInvalid(lutra_setup_topk_nd(op, workspace, x, x, indices), "overlaps input"));
  EXPECT_TRUE(IsInvalid(lutra_setup_topk_nd(op, workspace, x, values, values), "overlaps values"));
  EXPECT_TRUE(
      IsInvalid(lutra_setup_topk_nd(op, workspace, x, values, &memory[8]), "overlaps indices"));
  EXPECT_TRUE(IsInvalid(lutra_setup_sort_nd(op, workspace, x, values), "a topk operator"));
  EXPECT_TRUE(IsInvalid(lutra_reshape_topk_nd(op, 1, ordering.shape.data(), 0, 5, &size, nullptr),
                        "k is 5"));
  ASSERT_TRUE(Succeeds(lutra_run_operator(op, nullptr)));
  EXPECT_EQ(std::tuple(values[0], values[1], indices[0], indices[1]), std::tuple(4.0f, 3.0f, 1, 3));
  EXPECT_TRUE(
      IsInvalid(Ordering{Kind::kSort, kFp32, {3}}.RunEagerly({x, x + 1, nullptr}), "overlaps"));
}

TEST(Topk, NeedsNoIndexDatatypeForValuesAlone) {
  const Ordering ordering = {Kind::kTopk, kInt32, {3}, 0, kAscending, lutra_datatype_invalid, 1};
  int32_t x[] = {5, -2, 7}, value = 0, index = 0;
  EXPECT_TRUE(Succeeds(ordering.RunEagerly({x, &value, nullptr})));
  EXPECT_EQ(value, -2);
  EXPECT_TRUE(IsInvalid(ordering.RunEagerly({x, &value, &index}), "index_datatype is invalid"));
}

TEST(Topk, WithItsFlagGivesNothingForZeroK) {
  constexpr uint32_t kFlag = LUTRA_FLAG_ZERO_K_IS_EMPTY;
  Ordering ordering = {Kind::kTopk, kInt32, {2, 3}, 1, kDescending, kInt32, 0, kFlag};
  const int32_t x[] = {5, -2, 7, 1, 9, 3};
  std::vector<int32_t> values(6, -1), indices(6, -1);
  EXPECT_TRUE(Succeeds(ordering.RunEagerly({x, values.data(), indices.data()}, Pool())));
  size_t size = 1;
  EXPECT_EQ(ReportedShape(Reshaped(ordering, &size)), (Shape{2, 0}));
  EXPECT_EQ(size, 0u);
  EXPECT_TRUE(Succeeds(Perform(ordering, Mode::kLifecycle, {x, nullptr, nullptr})));
  EXPECT_EQ(values, std::vector<int32_t>(6, -1));
  EXPECT_EQ(indices, values);

  ordering.k = 1;
  EXPECT_TRUE(Succeeds(ordering.RunEagerly({x, values.data(), nullptr})));
  EXPECT_EQ(values, (std::vector{7, 9, -1, -1, -1, -1}));
  Operator op;
  for (const Kind kind : {Kind::kSort, Kind::kArgsort}) {
    ordering.kind = kind;
    EXPECT_TRUE(IsInvalid(Create(ordering, &op), "flags is 0x20000"));
  }
  ordering.kind = Kind::kTopk;
  ordering.flags |= 1;
  EXPECT_TRUE(IsInvalid(Create(ordering, &op), "flags is 0x20001"));
}

TEST(Ordering, OfAnEmptyTensorTouchesNothing) {
  for (const Kind kind : kKinds) {
    for (const Shape& shape : {Shape{0}, Shape{0, 3}, Shape{SIZE_MAX, SIZE_MAX, 0}}) {
      EXPECT_EQ(WorkspaceSize(Ordering{kind, kFp32, shape}, FakePool(2)), 0u);
      EXPECT_TRUE(
          Succeeds(Ordering{kind, kFp32, shape}.RunEagerly({nullptr, nullptr, nullptr}, Pool())));
    }
  }
}

}  // namespace
}  // namespace lutra::test
