// What the tool adds to the library so that integers give NumPy's results.
#pragma once

#include "tools/cli/options.h"

// Whether the datatype is int8, uint8 or int16, and no option gives a quantization. The elements
// are then integers, and not codes.
bool is_small_integer(const struct options* options, enum lutra_datatype datatype);

// Whether small integers may take the operator. Sums and products are left out: NumPy's wrap and
// those of codes saturate, so a forgotten quantization would go unnoticed.
bool unary_takes_small_integers(enum lutra_unary_operator type);
bool binary_takes_small_integers(enum lutra_binary_operator type);

// Makes small integers int32. With `is_unsigned`, a negative one has zeros in the added bits.
void widen_small_integers(struct tensor* tensor, bool is_unsigned);
// The reverse, which drops the upper bits.
void narrow_to_small_integers(struct tensor* tensor, enum lutra_datatype datatype);

// Applies --min and --max to int32 or int64 in place. The library's clamp would round them to fp32.
void clamp_integers(struct options* options, const struct tensor* tensor, pthreadpool_t pool);
