// Prefetching and streaming stores change no result, on any ISA.
#include "test/subjects/subject.h"
#include "test/support/runners.h"
#include "test/support/targets.h"

namespace lutra::test {
namespace {

Data ResultOn(const lutra_target& target, const PreparedCase& workload) {
  const TargetScope scope(target);
  Data output;
  EXPECT_TRUE(Succeeds(workload.Run(Mode::kEager, Pool(), &output))) << workload.name;
  return output;
}

TEST(Target, MayPrefetchOrStreamAtAnySize) {
  for (const lutra_isa_id isa : RunnableIsas()) {
    for (const PreparedCase& workload : Workloads()) {
      if (!IsSampled(3)) continue;
      const Data plain = ResultOn(WithPrefetching(TargetFor(isa), SIZE_MAX, false), workload);
      for (const bool streams : {false, true}) {
        EXPECT_TRUE(ResultOn(WithPrefetching(TargetFor(isa), 0, streams), workload) == plain)
            << workload.name << " on " << lutra_isas[isa].name;
      }
    }
  }
}

TEST(Target, StaysWithTheOperator) {
  const Unary abs = {lutra_unary_abs, kFp32, kFp32};
  for (const lutra_isa_id isa : RunnableIsas()) {
    Operator op;
    {
      const TargetScope scope(isa);
      ASSERT_TRUE(Succeeds(Create(abs, &op)));
    }
    // An extension's name starts with that of its ISA, whose kernel it takes here.
    const std::string kernel = lutra_operator_kernel_name(op.get());
    EXPECT_EQ((std::string("abs_fp32_") + lutra_isas[isa].name).rfind(kernel, 0), 0u) << kernel;
  }
}

}  // namespace
}  // namespace lutra::test
