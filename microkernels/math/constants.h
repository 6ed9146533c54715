// The constants of the exponentials and the logarithms. A name that ends in _low is what rounding
// leaves out of its neighbour.
#pragma once

static const float log2_e = 0x1.715476p0f;
static const float log2_e_low = 0x1.4ae0cp-26f;
static const float ln2_high = 0x1.62e43p-1f;
static const float ln2_low = -0x1.05c61p-29f;

// Adding this rounds a small number to a whole one, which is left in the sum's lowest bits.
static const float round_to_whole = 0x1.8p23f;
