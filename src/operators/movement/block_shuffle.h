// Turns a copy's small inner dimensions into shuffles of bytes.
#pragma once

#include "microkernels/movement/kernels.h"
#include "src/operators/movement/view.h"

// The view's first `block_rank` dimensions make a block, and the next one a run of blocks. All of
// them are dense in the destination, and a block has at most lutra_most_block_size bytes. Returns
// false if the source has gaps, or is too scattered for the windows.
bool lutra_plan_block_shuffle(const struct lutra_copy_view* view, size_t block_rank,
                              size_t segment_size, struct lutra_block_shuffle* shuffle);
