#pragma once

#include "microkernels/loops/cursor.h"

// How many elements a kernel that is composed of others hands from one to the next, on the stack.
enum { composed_piece = SIMD_HAS_SMALL_STACK ? 128 : 256 };
