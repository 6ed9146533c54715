// Runs a reduce, a cumsum or a pooling in every way, between guard pages.
#pragma once

#include <cstdlib>
#include <cstring>

#include "test/support/bochs.h"
#include "test/support/fake_pool.h"
#include "test/support/guarded_buffer.h"
#include "test/support/reduction_reference.h"
#include "test/support/runners.h"
#include "test/support/targets.h"

namespace lutra::test::reductions {

inline bool CanRoundTo(lutra_datatype type) { return type != kFp16 || !IsInBochs(); }

template <typename Job>
size_t OutputSize(const Job& job) {
  return Count(OutputShape(job)) * lutra_datatype_size(OutputType(job));
}

template <typename Job>
Bytes Apply(const Job& job, const Bytes& input, pthreadpool_t pool = nullptr) {
  Bytes output(OutputSize(job), 0xA5);
  EXPECT_TRUE(Succeeds(job.RunEagerly({input.data(), output.data()}, pool))) << Describe(job);
  return output;
}

// Through the whole lifecycle, with each tensor and the workspace against a guard page.
template <typename Job>
Bytes ApplyGuarded(const Job& job, const Bytes& input, GuardedBuffer::Edge edge,
                   pthreadpool_t pool) {
  constexpr size_t kCapacity = 8 << 20;
  static const GuardedBuffer inputs(kCapacity), outputs(kCapacity), workspaces(kCapacity);
  size_t workspace_size = 0;
  const Operator op = Reshaped(job, &workspace_size, pool);
  EXPECT_EQ(ReportedShape(op), OutputShape(job)) << Describe(job);
  const size_t size = OutputSize(job);
  uint8_t *x = inputs.At(edge, input.size()), *y = outputs.At(edge, size);
  // A workspace that starts one byte past a page is as misaligned as it can be.
  uint8_t* workspace = workspaces.At(edge, workspace_size) + (edge == GuardedBuffer::Edge::kStart);
  std::copy(input.begin(), input.end(), x);
  std::memset(y, 0xA5, size);
  std::memset(workspace, 0xFF, workspace_size);
  EXPECT_TRUE(Succeeds(job.Setup(op.get(), workspace, {x, y})));
  EXPECT_TRUE(Succeeds(lutra_run_operator(op.get(), pool)));
  return {y, y + size};
}

// The eager call agrees with the reference, and each ISA on each pool gives the same bits.
template <typename Job>
testing::AssertionResult IsRightEverywhere(const Job& job, const Bytes& input,
                                           const std::vector<pthreadpool_t>& pools = {nullptr}) {
  const Bytes expected = Apply(job, input);
  const std::string fault = FindFault(job, input, expected);
  if (!fault.empty()) return testing::AssertionFailure() << Describe(job) << ": " << fault;
  for (const lutra_isa_id isa : RunnableIsas()) {
    const TargetScope scope(isa);
    for (size_t i = 0; i < pools.size(); i++) {
      for (const auto edge : {GuardedBuffer::Edge::kEnd, GuardedBuffer::Edge::kStart}) {
        const Bytes output = ApplyGuarded(job, input, edge, pools[i]);
        if (!SameTensors(OutputType(job), output, expected)) {
          return testing::AssertionFailure()
                 << Describe(job) << " differs on ISA " << isa << ", pool " << i << ": "
                 << FindFault(job, input, output);
        }
        if (pools[i] != nullptr) break;
      }
    }
  }
  return testing::AssertionSuccess();
}

inline std::vector<pthreadpool_t> SomePools() {
  return Sampled<pthreadpool_t>({Pool(), FakePool(3), FakePool(64)}, 3);
}

// On an input of the next mix in turn.
template <typename Job>
testing::AssertionResult IsRightOnSomeInput(const Job& job,
                                            const std::vector<pthreadpool_t>& pools = {nullptr}) {
  static uint64_t seed = 0;
  seed++;
  const Mix mix = kMixes[(seed + seed / 64) % std::size(kMixes)];
  return IsRightEverywhere(job, RandomTensor(InputType(job), Count(job.shape), mix, seed), pools)
         << " (mix " << static_cast<int>(mix) << ", seed " << seed << ")";
}

}  // namespace lutra::test::reductions
