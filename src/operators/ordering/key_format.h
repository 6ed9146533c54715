// How a datatype's elements become keys.
#pragma once

#include "microkernels/loops/map_kernel.h"

struct lutra_key_format lutra_key_format_of(enum lutra_datatype datatype, bool is_descending);
