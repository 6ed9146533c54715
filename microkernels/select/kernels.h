// Select's map kernels: y = a ? b : c, for a bool a and elements of any one size.
#pragma once

#include "microkernels/loops/map_kernel.h"

enum lutra_select_operation { lutra_select_elements };
