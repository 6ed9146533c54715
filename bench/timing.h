// Times several ways of doing one job, interleaved so that they meet the same machine.
#pragma once

#include <functional>
#include <vector>

namespace lutra::bench {

struct Contender {
  // Empty if it cannot do the job.
  std::function<void()> run;
  // Called before and after each turn, so that no pool spins through another contender's turn.
  std::function<void()> enter = [] {}, leave = [] {};
  // How long it runs at the start of each turn before it is timed.
  double settle_ns = 0;
};

// The nanoseconds that one run of each takes: the best of a turn, and the median of the turns, so
// that one contender's lucky moment does not count. Infinite for one that cannot run.
std::vector<double> Race(const std::vector<Contender>& contenders, int rounds = 11);

}  // namespace lutra::bench
