// Runs sort, argsort and topk with every buffer between guard pages.
#pragma once

#include <tuple>

#include "test/support/fake_pool.h"
#include "test/support/guarded_buffer.h"
#include "test/support/int64_reference.h"
#include "test/support/runners.h"

namespace lutra::test {

// The order and the index datatype vary with `variant`.
inline Ordering Variant(Kind kind, lutra_datatype type, const Shape& shape, int32_t axis, size_t k,
                        size_t variant) {
  const lutra_order order = variant % 2 ? kDescending : kAscending;
  return {
      kind, type, shape, axis, order, kIndexTypes[variant / 2 % 4], kind == Kind::kTopk ? k : 0};
}

// It keeps its operator from one case to the next, and only reshapes it if it can.
class Runner {
 public:
  explicit Runner(Mode mode = Mode::kLifecycle, bool sorts_in_place = false)
      : mode_(mode), sorts_in_place_(sorts_in_place) {}

  testing::AssertionResult Gives(const Ordering& ordering, const Bytes& input,
                                 const Ordered& expected, pthreadpool_t pool = nullptr) {
    using Edge = GuardedBuffer::Edge;
    static const GuardedBuffer inputs(3 << 20), values(3 << 20), indices(5 << 20),
        workspaces(16 << 20);
    const auto place = [](const GuardedBuffer& pages, const Bytes& bytes) {
      return bytes.empty() ? nullptr : pages.EndingWith(Bytes(bytes.size(), 0xA5));
    };
    uint8_t *x = inputs.EndingWith(input), *i = place(indices, expected.indices);
    uint8_t* y =
        sorts_in_place_ && ordering.kind == Kind::kSort ? x : place(values, expected.values);
    lutra_status status;
    if (mode_ == Mode::kEager) {
      status = ordering.RunEagerly({x, y, i}, pool);
    } else {
      size_t size = 0;
      status = ordering.Reshape(OperatorFor(ordering), &size, pool);
      uint8_t* workspace = workspaces.At(++runs_ % 4 ? Edge::kEnd : Edge::kStart, size);
      if (!status) status = ordering.Setup(op_.get(), workspace, {x, y, i});
      if (!status) status = lutra_run_operator(op_.get(), pool);
    }
    if (status) return Succeeds(status) << " in " << NameOf(ordering);
    const Ordered actual = {{y, y + expected.values.size()}, {i, i + expected.indices.size()}};
    if (actual == expected) return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << "wrong " << (actual.values == expected.values ? "indices" : "values") << " from "
           << NameOf(ordering);
  }

  testing::AssertionResult IsRight(const Ordering& ordering, const Bytes& input,
                                   const std::vector<pthreadpool_t>& pools = {nullptr}) {
    const Ordered expected = ExpectedOrder(ordering, input);
    for (pthreadpool_t pool : pools) {
      if (auto result = Gives(ordering, input, expected, pool); !result) return result;
    }
    return testing::AssertionSuccess();
  }

  testing::AssertionResult IsRight(const Ordering& ordering, Pattern pattern,
                                   const std::vector<pthreadpool_t>& pools = {nullptr}) {
    const size_t count = Count(ordering.shape);
    const Bytes input = Pack(ordering.datatype, MakeRow(pattern, ordering.datatype, count, count));
    return IsRight(ordering, input, pools) << ", pattern " << static_cast<int>(pattern);
  }

 private:
  lutra_operator_t OperatorFor(const Ordering& o) {
    const auto key = std::tuple(o.kind, o.datatype, o.index_datatype, o.order);
    if (op_ == nullptr || key != key_) Create(o, &op_);
    key_ = key;
    return op_.get();
  }

  Mode mode_;
  bool sorts_in_place_;
  Operator op_;
  std::tuple<Kind, lutra_datatype, lutra_datatype, lutra_order> key_;
  size_t runs_ = 0;
};

}  // namespace lutra::test
