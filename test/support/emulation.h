// What a test leaves out under an emulator, it says. tools/test prints these lines.
#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "test/support/inputs.h"

namespace lutra::test {

// tools/test sets LUTRA_EMULATED where it runs an emulator, which is tens of times slower.
bool IsEmulated();

// For a test that is too slow there, and that a sample would no longer be.
#define SKIP_IF_EMULATED(cost) \
  if (IsEmulated()) GTEST_SKIP() << "too slow under an emulator: " cost

// How many random draws a test makes: `count`, or under an emulator that many times fewer.
size_t Draws(size_t count, size_t times_fewer);

// The same for a list of cases. Each test gets its own random ones, which keep their order.
template <typename T>
std::vector<T> Sampled(const std::vector<T>& cases, size_t times_fewer) {
  const size_t wanted = Draws(cases.size(), times_fewer);
  if (wanted == cases.size()) return cases;
  static Random random(1);
  std::vector<T> sample;
  for (size_t i = 0; i < cases.size(); i++) {
    if (random.Next() % (cases.size() - i) < wanted - sample.size()) sample.push_back(cases[i]);
  }
  return sample;
}

}  // namespace lutra::test
