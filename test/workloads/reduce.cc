#include "test/support/reduction_reference.h"
#include "test/support/workloads.h"

namespace lutra::test::workloads {
namespace {

using reductions::Cumsum, reductions::Pooling, reductions::Reduce, reductions::SquareWindow;

// Input() has NaNs in every long row, and which of them a sum passes on may differ between ISAs.
const void* FiniteInput() {
  static const Bytes input =
      reductions::RandomTensor(kFp32, 8 * kElements, reductions::Mix::kOrdinary, 1);
  return input.data();
}

template <typename Job>
Workload MakeOf(const std::string& name, size_t eager_allocations, const Job& job) {
  return Make(name, {1, eager_allocations}, [job](Mode mode, pthreadpool_t pool, uint8_t* y) {
    if (mode == Mode::kEager) return RunEagerly(job, FiniteInput(), y, pool);
    size_t size = 0;
    Bytes workspace;
    return InTurn({[&](auto* op) { return Create(job, op); },
                   [&](auto* op) { return Reshape(job, *op, &size, pool); },
                   [&](auto* op) {
                     workspace.resize(size);
                     return Attach(job, *op, workspace.data(), FiniteInput(), y);
                   }},
                  pool);
  });
}

const Family kReduce("reduce", [] {
  const Reduce mean = {lutra_reduce_mean, kFp32, kFp32},
               argmax = {lutra_reduce_argmax, kFp32, kInt64};
  const Reduce codes = {lutra_reduce_mean_squared, kQint8, kQint8, kCodes, {0, 0.3f, 0, 0}};
  return std::vector{MakeOf("mean of rows", 0, mean.Over({8 * kRows, kColumns}, {1})),
                     MakeOf("mean of columns", 1, mean.Over({8 * kRows, kColumns}, {0})),
                     MakeOf("mean of codes", 1, codes.Over({kRows, 32, kColumns}, {0, 2})),
                     MakeOf("argmax", 1, argmax.Over({8 * kElements}, {0})),
                     MakeOf("cumsum", 0, Cumsum{kFp32, {kRows, kColumns}, 0})};
});

const Family kPooling("pooling", [] {
  const Shape shape = {2, 40, 40, kColumns};
  return std::vector{
      MakeOf("max pooling", 0, Pooling{lutra_pooling_max, kFp32, SquareWindow(2, 2), 0, shape}),
      MakeOf("average pooling", 1,
             Pooling{lutra_pooling_average, kFp32, SquareWindow(3, 2, 1), 0, shape})};
});

}  // namespace
}  // namespace lutra::test::workloads
