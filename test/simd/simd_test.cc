// Runs each topic's checks on each ISA that the CPU has, and sees that none is missing.
#include "test/simd/check.h"
#include "test/support/targets.h"

namespace lutra::test::simd {
namespace {

const char* const kFunctions[] = {
#include "test/simd/functions.inc"
};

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

TEST(Primitives, AllHaveACheck) {
  std::set<std::string> checked;
  for (const Check& check : Checks()) checked.insert(check.primitive);
  EXPECT_EQ(checked, std::set<std::string>(std::begin(kFunctions), std::end(kFunctions)));
}

TEST(Primitives, HaveAProbeOnTheIsasThatTheirCheckNames) {
  for (const auto& [isa, probes] : Probes()) {
    for (const Check& check : Checks()) {
      EXPECT_TRUE(probes.count(check.primitive) || !check.isas(probes.begin()->second))
          << check.primitive << " on " << isa;
    }
  }
}

struct Case {
  const Check* check;
  const Probe* probe;
};

void PrintTo(const Case& each, std::ostream* out) {
  *out << each.check->primitive << "_" << each.probe->isa;
}

std::vector<Case> Cases() {
  std::vector<std::string> isas;
  for (const lutra_isa_id isa : RunnableIsas()) isas.emplace_back(lutra_isas[isa].name);
  for (const auto& [isa, probes] : Probes()) {
    if (isa.rfind("bare", 0) == 0) isas.push_back(isa);
  }
  std::vector<Case> cases;
  for (const std::string& isa : isas) {
    for (const Check& check : Checks()) {
      const auto probe = Probes().at(isa).find(check.primitive);
      if (probe != Probes().at(isa).end()) cases.push_back({&check, &probe->second});
    }
  }
  return cases;
}

using Primitive = testing::TestWithParam<Case>;

TEST_P(Primitive, IsRight) { GetParam().check->run(*GetParam().probe); }

INSTANTIATE_TEST_SUITE_P(Simd, Primitive, testing::ValuesIn(Cases()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace lutra::test::simd
