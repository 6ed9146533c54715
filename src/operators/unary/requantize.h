// The tables of the frameworks' own unary operators.
#pragma once

#include "src/operators/unary/recoding.h"

void lutra_tabulate_framework_requantize(uint8_t table[256], const struct lutra_recoding* recoding,
                                         uint32_t flag);

// Returns false where TFLite's ratios overflow.
bool lutra_tabulate_tflite_leaky_relu(uint8_t table[256], const struct lutra_recoding* recoding,
                                      float slope);
