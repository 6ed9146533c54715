// Runs a suite, after checking that the library chose the ISA that this run is meant to test.
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "test/support/emulation.h"

namespace {

// Asks the compiler's runtime, which the library does not.
std::string BestIsaOfThisCpu() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512vbmi")) return "avx512vbmi";
  if (__builtin_cpu_supports("avx512bw")) return "avx512";
  return __builtin_cpu_supports("avx2") ? "avx2" : "scalar";
#elif defined(__aarch64__)
  return "neon";
#elif defined(__hexagon__)
  return "hvx";
#elif defined(__riscv)
  return "rvv";
#elif defined(__wasm__)
  return "relaxedsimd";
#else
  return "scalar";
#endif
}

TEST(Isa, IsTheOneUnderTest) {
  const char* expected = std::getenv("LUTRA_EXPECTED_ISA");
  EXPECT_EQ(lutra_isa(), expected != nullptr ? expected : BestIsaOfThisCpu());
}

// GoogleTest's brief output has no name beside the reason for a skip.
class SkipReporter : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo& test) override {
    const testing::TestResult& result = *test.result();
    if (!result.Skipped()) return;
    lutra::test::ReportOmission(" SKIPPED",
                                result.GetTestPartResult(result.total_part_count() - 1).message());
  }
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new SkipReporter);
  return RUN_ALL_TESTS();
}
