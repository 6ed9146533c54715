// The kernels of argmax and argmin are reductions, and have both of their variants. They are a
// family apart so that topk can use them alone.
#pragma once

#include "microkernels/reduce/kernels.h"

enum lutra_argmax_operation { lutra_argmax_of_floats, lutra_argmax_of_integers };
