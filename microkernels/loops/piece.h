#pragma once

#include "microkernels/loops/cursor.h"

// How many elements a kernel that is made of others hands from one to the next. HVX's converts take
// much of a stack that is small, so there it is one block.
enum { composed_piece = SIMD_LANES == 32 ? 128 : 256 };
