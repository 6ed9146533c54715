#pragma once

#include "tools/examples/generate_text/operators.h"

// What Lutra is timed against. Its sampling is always greedy.
extern const struct operators in_plain_c;
