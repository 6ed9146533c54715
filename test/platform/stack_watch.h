// Measures the stack that a call takes.
#pragma once

#include <cstddef>
#include <functional>

namespace lutra::test {

struct StackUse {
  // It includes the few frames of the test that lead to the library.
  size_t depth;
  // Whether a frame stepped over a page, as it could over a guard.
  bool has_skipped;
};

// Makes the call on a new thread. Each call meets the pages' edges at another place.
StackUse WatchStack(const std::function<void()>& call);

}  // namespace lutra::test
