// The names that PyTorch, NumPy and ONNX have for Lutra's operators.
#pragma once

#include <stdbool.h>

// Whether `typed` is `name` but for case, underscores, hyphens and a prefix such as "torch.".
bool resembles(const char* typed, const char* name);

// What to type instead, or NULL.
const char* operator_hint(const char* typed);
