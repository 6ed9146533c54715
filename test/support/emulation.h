// An emulator is too slow for some tests. Whatever a test leaves out there, it prints on a line
// that tools/test repeats. On a real CPU, sanitizers included, nothing here has any effect.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "test/support/inputs.h"

namespace lutra::test {

// tools/test sets LUTRA_EMULATED where it runs an emulator.
bool IsEmulated();

// For a test that would no longer be what its name says if it were smaller.
#define SKIP_IF_EMULATED(reason) \
  if (IsEmulated()) GTEST_SKIP() << "too slow under an emulator: " reason

// For a test that has many parameters, and one large case for each.
#define SKIP_MOST_IF_EMULATED(one_in)                                 \
  if (static size_t turn = 0; IsEmulated() && turn++ % (one_in) != 0) \
  GTEST_SKIP() << "an emulator runs 1 in " #one_in " of its parameters"

// For a test that a random sample of its cases still serves. Gives how many of `count` to run: all,
// or under an emulator one in that many, and at least one.
size_t Draws(size_t count, size_t one_in);

// The same for a list of cases, which keep their order.
template <typename T>
std::vector<T> Sampled(const std::vector<T>& cases, size_t one_in) {
  const size_t wanted = Draws(cases.size(), one_in);
  if (wanted == cases.size()) return cases;
  static Random random(1);
  std::vector<T> sample;
  for (size_t i = 0; i < cases.size(); i++) {
    if (random.Next() % (cases.size() - i) < wanted - sample.size()) sample.push_back(cases[i]);
  }
  return sample;
}

// The same within nested loops: whether to run the next case. A test's first case always runs.
bool IsSampled(size_t one_in);

// first, first + step and so on, up to `last`.
std::vector<size_t> Range(size_t first, size_t last, size_t step = 1);

// Prints "[ <kind> ] <the current test>: <what>", once for all the test's parameters.
void ReportOmission(const char* kind, const std::string& what);

}  // namespace lutra::test
