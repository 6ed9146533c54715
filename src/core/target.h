// What an operator is run for: the CPU features that its kernels may use, and the numbers that are
// tuned for the CPU. It is a value that each operator copies when it is created, and passes down.
#pragma once

#include "microkernels/kernel.h"
#include "src/core/tuning.h"

struct lutra_target {
  lutra_features features;
  struct lutra_tuning tuning;
};
