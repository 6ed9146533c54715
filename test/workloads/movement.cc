#include "test/support/movement_reference.h"
#include "test/support/workloads.h"

namespace lutra::test::workloads {
namespace {

// Copying is cheap, so it takes this much to be shared between threads.
constexpr size_t kSize = 8, kLongRows = 2 * kRows;

template <typename Job>
Workload Of(const std::string& name, Allocations allocations, const Job& job) {
  const auto run = [job](Mode mode, pthreadpool_t pool, uint8_t* y) {
    const std::vector<void*> inputs(job.Inputs().size(), const_cast<void*>(Input()));
    if (mode == Mode::kEager) return job.RunEagerly(inputs, y, pool);
    return InTurn(
        {[&](auto* op) { return job.Create(op); }, [&](auto* op) { return job.Reshape(*op, pool); },
         [&](auto* op) { return job.Setup(*op, inputs, y); }},
        pool);
  };
  return Make(name, allocations, run, job.Output().Span() * job.element_size);
}

std::vector<Workload> All() {
  using movement::Concatenate, movement::Layout;
  const Shape shape = {kLongRows, kColumns};
  const Layout fifth = {{kLongRows, kColumns / 5}}, transposed = {shape, {1, kLongRows}};
  return {
      Of("copy", {1, 0}, movement::Copy(kSize, shape, {kColumns + 1, -1})),
      Of("transpose", {1, 0}, movement::Transpose(kSize, shape, {1, 0})),
      Of("constant pad", {1, 0}, movement::Pad(kSize, shape, {1, 2}, {3, 4})),
      Of("concatenate of four", {2, 0}, Concatenate(kSize, {transposed, fifth, fifth, fifth}, 1)),
      Of("concatenate of five", {2, 1}, Concatenate(kSize, std::vector(5, fifth), 1))};
}

const Family kFamily("movement", All);

}  // namespace
}  // namespace lutra::test::workloads
