// The lookup tables for requantize and leaky_relu under a LUTRA_FLAG_ARITHMETIC_* flag.
#pragma once

#include "src/operators/unary/code_map.h"

void lutra_tabulate_framework_requantize(uint8_t table[256], const struct lutra_code_map* map,
                                         uint32_t flag);

// Returns false where TFLite's ratios overflow.
bool lutra_tabulate_tflite_leaky_relu(uint8_t table[256], const struct lutra_code_map* map,
                                      float slope);
