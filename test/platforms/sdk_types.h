// Ahead of musl's headers, gives them the 32-bit types of the Hexagon SDK's, which are long.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier)
#define __DEFINED_int32_t
#define __DEFINED_uint32_t
// NOLINTEND(bugprone-reserved-identifier)
typedef long int32_t;
typedef unsigned long uint32_t;

#include <inttypes.h>

#undef PRId32
#undef PRIu32
#undef PRIx32
#define PRId32 "ld"
#define PRIu32 "lu"
#define PRIx32 "lx"
