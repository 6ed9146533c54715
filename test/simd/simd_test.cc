// Runs each topic's checks on each ISA that the CPU has, and sees that none is missing.
#include "test/simd/check.h"

namespace lutra::test::simd {
namespace {

const char* const kFunctions[] = {
#include "test/simd/functions.inc"
};

// What only one ISA's own primitives call is tested through them.
bool IsPrimitive(const std::string& function) {
  for (const char* prefix : {"x86_", "neon_", "hvx_", "soft_"}) {
    if (function.rfind(prefix, 0) == 0) return false;
  }
  return true;
}

const std::vector<Check>& Checks() {
  static const std::vector<Check> checks = [] {
    std::vector<Check> all;
    for (const auto& [name, make] : Topic::All()) {
      for (Check& check : make()) all.push_back(std::move(check));
    }
    return all;
  }();
  return checks;
}

// Isa.IsTheOneUnderTest vouches for lutra_isa().
std::vector<std::string> IsasThatRun() {
  const std::string best = lutra_isa();
  std::vector<std::string> isas = {"scalar"};
  if (best.rfind("avx512", 0) == 0) isas.emplace_back("avx2");
  if (best == "avx512vbmi") isas.emplace_back("avx512");
  if (best != "scalar") isas.push_back(best);
  return isas;
}

TEST(Primitives, AllHaveACheck) {
  std::set<std::string> unchecked, defined(std::begin(kFunctions), std::end(kFunctions));
  for (const std::string& function : defined) {
    if (IsPrimitive(function)) unchecked.insert(function);
  }
  for (const Check& check : Checks()) {
    EXPECT_EQ(defined.count(check.primitive), 1u) << "no header defines " << check.primitive;
    unchecked.erase(check.primitive);
  }
  EXPECT_EQ(unchecked, std::set<std::string>());
}

TEST(Primitives, HaveAProbeOnJustTheIsasThatTheirCheckNames) {
  for (const std::string& isa : IsasThatRun()) EXPECT_EQ(Probes().count(isa), 1u) << isa;
  for (const auto& [isa, probes] : Probes()) {
    std::set<std::string> probed, checked;
    for (const auto& [primitive, probe] : probes) probed.insert(primitive);
    for (const Check& check : Checks()) {
      if (check.isas.Has(isa)) checked.insert(check.primitive);
    }
    std::vector<std::string> unmatched;
    std::set_symmetric_difference(probed.begin(), probed.end(), checked.begin(), checked.end(),
                                  std::back_inserter(unmatched));
    EXPECT_EQ(unmatched, std::vector<std::string>()) << isa;
  }
}

struct Case {
  const Check* check;
  std::string isa;

  [[nodiscard]] std::string Name() const { return check->primitive + "_" + isa; }
};

void PrintTo(const Case& each, std::ostream* out) { *out << each.Name(); }

std::vector<Case> Cases() {
  std::vector<Case> cases;
  for (const Check& check : Checks()) {
    for (const std::string& isa : IsasThatRun()) {
      if (check.isas.Has(isa)) cases.push_back({&check, isa});
    }
  }
  return cases;
}

using Primitive = testing::TestWithParam<Case>;

TEST_P(Primitive, IsRight) {
  const auto& [check, isa] = GetParam();
  check->run(Probes().at(isa).at(check->primitive));
}

INSTANTIATE_TEST_SUITE_P(Simd, Primitive, testing::ValuesIn(Cases()),
                         [](const auto& each) { return each.param.Name(); });

}  // namespace
}  // namespace lutra::test::simd
