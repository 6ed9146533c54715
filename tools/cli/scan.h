// Reads the text that users type. Each take_ function says whether its thing is next, and if so
// moves *at past it and the spaces round it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

const char* past_spaces(const char* text);

// In any case.
bool take_word(const char** at, const char* word);
bool take_float(const char** at, float* value);
bool take_integer(const char** at, int64_t min, int64_t max, int64_t* value);

// Whether the text is that word and no more.
bool is_word(const char* text, const char* word);

// A list's items have commas between them, and may have Python's brackets round them. Only a list
// in brackets can be empty, or end in a comma.
typedef bool take_item_fn(const char** at, void* context);
bool scan_list(const char* text, take_item_fn* take_item, void* context);
