#include "test/support/emulation.h"

#include <cstdlib>
#include <set>

namespace lutra::test {

bool IsEmulated() { return std::getenv("LUTRA_EMULATED") != nullptr; }

size_t Draws(size_t count, size_t times_fewer) {
  if (!IsEmulated() || count <= 1 || times_fewer == 1) return count;
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  // Once for all the parameters of a test.
  const std::string name = test.name();
  const std::string line = test.test_suite_name() + ("." + name.substr(0, name.find('/'))) +
                           ": 1 in " + std::to_string(times_fewer);
  static std::set<std::string> printed;
  if (printed.insert(line).second) std::printf("[ SAMPLED  ] %s of its draws\n", line.c_str());
  return (count - 1) / times_fewer + 1;
}

}  // namespace lutra::test
