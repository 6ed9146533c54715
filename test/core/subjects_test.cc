// Every family's subject against its reference: on its own cases, and on random call sequences.
#include "test/fuzz/call_sequence.h"
#include "test/subjects/subject.h"
#include "test/support/runners.h"

namespace lutra::test {
namespace {

void ExpectRight(const PreparedCase& each) {
  Data outputs;
  ASSERT_TRUE(Succeeds(each.Run(Mode::kLifecycle, Pool(), &outputs))) << each.name;
  EXPECT_TRUE(each.IsRight(outputs)) << each.name;
}

TEST(Subjects, AreRightOnTheCasesOfTheDigests) {
  SKIP_IF_EMULATED("tools/test compares the digests with a real CPU's instead");
  for (const auto& [name, family] : Family::All()) {
    for (const Case& each : family.digests()) ExpectRight(PreparedCase(each));
  }
}

TEST(Subjects, AreRightOnTheWorkloads) {
  SKIP_IF_EMULATED("the references take millions of elements");
  ASSERT_FALSE(Workloads().empty());
  for (const PreparedCase& workload : Workloads()) ExpectRight(workload);
}

// What tools/fuzz does, without its guidance by coverage.
TEST(Subjects, AreRightOnRandomCallSequences) {
  const size_t sequences = Draws(5000, 10);
  size_t runs = 0;
  for (uint64_t seed = 0; seed < sequences; seed++) {
    const Bytes bytes = Pack(kQuint8, Random(seed).Elements(kQuint8, 600));
    runs += CheckCallSequence(bytes.data(), bytes.size());
  }
  EXPECT_GT(runs, sequences);
}

}  // namespace
}  // namespace lutra::test
