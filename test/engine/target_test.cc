// How a target treats memory changes no result, on any ISA.
#include "test/support/targets.h"
#include "test/support/workloads.h"

namespace lutra::test {
namespace {

Bytes ResultOn(const lutra_target& target, const Workload& workload) {
  const TargetScope scope(target);
  Bytes output;
  EXPECT_TRUE(Succeeds(workload.run(Mode::kEager, Pool(), &output))) << workload.name;
  return output;
}

TEST(Target, MayPrefetchOrStreamAtAnySize) {
  for (const lutra_isa_id isa : RunnableIsas()) {
    for (const Workload& workload : Thinned(Workloads(), 3)) {
      const Bytes plain = ResultOn({isa, false, SIZE_MAX}, workload);
      for (const bool streams : {false, true}) {
        EXPECT_TRUE(ResultOn({isa, streams, 0}, workload) == plain)
            << workload.name << " on " << lutra_isa_names[isa];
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
    const lutra_isa_id owner = isa == lutra_isa_avx512vbmi ? lutra_isa_avx512 : isa;
    EXPECT_EQ(lutra_operator_kernel_name(op.get()),
              std::string("abs_fp32_") + lutra_isa_names[owner]);
  }
}

}  // namespace
}  // namespace lutra::test
