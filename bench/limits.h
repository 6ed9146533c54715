// The machine's peak rates of moving bytes and of issuing vector instructions.
#pragma once

#include "bench/library.h"
#include "bench/timing.h"

namespace lutra::bench {

// The bytes of one element in each tensor. b is 0 if there is none.
struct Traffic {
  size_t a, b, y;
};

// Loops that read and write those bytes and do nothing else: plain, and for a large tensor also
// with prefetching, with streaming stores, and by memcpy.
std::vector<Contender> CopyLoops(size_t elements, Traffic traffic, Tensors tensors);

// Runs kPeakInstructions independent multiply-adds of the widest vectors, of PeakLanes() floats.
inline constexpr size_t kPeakInstructions = 120000;
void RunAtPeak();
size_t PeakLanes();

}  // namespace lutra::bench
