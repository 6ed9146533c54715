// What the two programs read from standard input. Each of these calls exits if the input is wrong.
#pragma once

#include "tools/examples/generate_text/model.h"

size_t read_number(void);

// Maps a GGUF file into memory, for as long as the process lasts. The input has the model's sizes,
// and each tensor's type and place in the file, as gguf_file.py writes them.
const struct model* read_model(const char* path);

// The input has their count, and then the tokens. The caller frees them.
int32_t* read_tokens(const struct model* model, size_t* count);
