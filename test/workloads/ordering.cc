#include "test/support/ordering_calls.h"
#include "test/support/workloads.h"

namespace lutra::test::workloads {
namespace {

lutra_status RunOrdering(const Ordering& ordering, Mode mode, pthreadpool_t pool, uint8_t* y) {
  uint8_t* indices = y + 4 * kElements;
  if (mode == Mode::kEager) return RunEagerly(ordering, Input(), y, indices, pool);
  size_t size = 0;
  Bytes workspace;
  return InTurn({[&](auto* op) { return Create(ordering, 0, op); },
                 [&](auto* op) { return Reshape(ordering, *op, &size, pool); },
                 [&](auto* op) {
                   workspace.resize(size);
                   return Setup(ordering, *op, workspace.data(), Input(), y, indices);
                 }},
                pool);
}

// An eager call allocates its workspace.
Workload Of(const Ordering& ordering) {
  return Make(NameOf(ordering), {1, 1}, [=](Mode mode, pthreadpool_t pool, uint8_t* y) {
    return RunOrdering(ordering, mode, pool, y);
  });
}

const Family kFamily("ordering", [] {
  return std::vector{Of({Kind::kSort, kFp32, {kRows, kColumns}, 0}),
                     Of({Kind::kSort, kQint8, {8 * kElements}}),
                     Of({Kind::kArgsort, kFp32, {kElements}}),
                     Of({Kind::kSort, kInt64, {kElements}}),
                     Of({Kind::kTopk, kInt64, {4, kElements}, 1, kAscending, kInt32, 9}),
                     Of({Kind::kTopk, kFp32, {8 * kElements}, 0, kDescending, kInt32, 9})};
});

}  // namespace
}  // namespace lutra::test::workloads
