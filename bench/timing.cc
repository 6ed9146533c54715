#include "bench/timing.h"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace lutra::bench {
namespace {

// A turn outlasts the clock change that follows another contender's wide vectors.
constexpr double kTurnNs = 2.5e6;
// Long enough that reading the clock does not count.
constexpr double kSampleNs = 4e4;
// A run this slow is steady, and gets three turns.
constexpr double kSlowNs = 5e7;

double TimeNs(const std::function<void()>& run, int repeats) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < repeats; i++) run();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

double Turn(const Contender& contender) {
  contender.enter();
  for (double spent = 0; spent < contender.settle_ns;) spent += TimeNs(contender.run, 1);
  double best = INFINITY;
  int repeats = 1;
  for (double spent = 0; spent < kTurnNs;) {
    const double sample = TimeNs(contender.run, repeats);
    spent += sample;
    if (sample < kSampleNs) {
      repeats *= 2;
    } else {
      best = std::min(best, sample / repeats);
    }
  }
  contender.leave();
  return best;
}

}  // namespace

std::vector<double> Race(const std::vector<Contender>& contenders, int rounds) {
  std::vector<std::vector<double>> turns(contenders.size());
  for (int round = 0; round < rounds; round++) {
    for (size_t i = 0; i < contenders.size(); i++) {
      if (round >= 3 && turns[i].back() > kSlowNs) continue;
      turns[i].push_back(contenders[i].run ? Turn(contenders[i]) : INFINITY);
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& times : turns) {
    std::sort(times.begin(), times.end());
    medians.push_back(times[times.size() / 2]);
  }
  return medians;
}

}  // namespace lutra::bench
