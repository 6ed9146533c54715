// A list of words for a message, such as "fp32, fp16 or bf16".
#pragma once

#include <stdbool.h>

// Empty when zeroed.
struct lutra_list {
  char text[160];
};

void lutra_add_to_list(struct lutra_list* list, const char* word, bool is_last);
