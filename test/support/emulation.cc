#include "test/support/emulation.h"

#include <cstdlib>
#include <set>
#include <utility>

namespace lutra::test {
namespace {

const testing::TestInfo* CurrentTest() {
  return testing::UnitTest::GetInstance()->current_test_info();
}

}  // namespace

bool IsEmulated() { return std::getenv("LUTRA_EMULATED") != nullptr; }

size_t Draws(size_t count, size_t one_in) {
  if (!IsEmulated() || count <= 1 || one_in == 1) return count;
  ReportOmission("SAMPLED ", "1 in " + std::to_string(one_in) + " of its cases");
  return (count - 1) / one_in + 1;
}

bool IsSampled(size_t one_in) {
  if (Draws(one_in, one_in) == one_in) return true;
  static Random random(1);
  static const testing::TestInfo* last = nullptr;
  return std::exchange(last, CurrentTest()) != CurrentTest() || random.Next() % one_in == 0;
}

std::vector<size_t> Range(size_t first, size_t last, size_t step) {
  std::vector<size_t> range;
  for (size_t each = first; each <= last; each += step) range.push_back(each);
  return range;
}

void ReportOmission(const char* kind, const std::string& what) {
  const std::string name = CurrentTest()->name();
  const std::string line =
      CurrentTest()->test_suite_name() + ("." + name.substr(0, name.find('/'))) + ": " + what;
  static std::set<std::string> printed;
  if (printed.insert(line).second) std::printf("[ %s ] %s\n", kind, line.c_str());
}

}  // namespace lutra::test
