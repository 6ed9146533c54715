// A number that is typed in place of an array.
#pragma once

#include <stdbool.h>

#include "tools/cli/tensor.h"

// Whether the word is true, false, or all that strtod reads, such as -1.5, 1e-3, 0xff or inf.
bool is_number(const char* word);

// Whether it looks more like a number than a file, as 1,5 and 0.5f and 1/2 also do.
bool resembles_number(const char* word);

// Whether it is true or false.
bool is_truth(const char* word);

// A tensor of rank 0. A float is rounded to the nearest. Dies if the datatype cannot hold it.
struct tensor number_tensor(const char* word, enum lutra_datatype datatype);

// A code, and a quantization under which it stands for exactly the number's fp32 value.
struct tensor quantized_number(const char* word, enum lutra_datatype datatype,
                               struct lutra_quantization_params* quantization);
