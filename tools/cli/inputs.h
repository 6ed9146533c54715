// The operands of `lutra run`: .npy files, or numbers in their place.
#pragma once

#include "tools/cli/options.h"
#include "tools/cli/tensor.h"

// Whether the word is a number, and not also the name of a file.
bool stands_for_number(const char* word);

// A file is read as by npy_read, with `file_datatype`. A number gets `number_datatype`.
struct tensor read_operand(const char* word, enum lutra_datatype file_datatype,
                           enum lutra_datatype number_datatype);

// Operands that must have one datatype, read as --input-type says. Numbers get that of the files.
void read_alike(struct options* options, const char* const* words, size_t count,
                struct tensor* tensors);

// The first input, for an operator that only moves its elements.
struct tensor read_data(struct options* options);

// For an operator that computes: these refuse float64.
struct tensor read_input(struct options* options, size_t index);
void read_two_inputs(struct options* options, struct tensor* a, struct tensor* b);

void check_same_datatype(const char* a_word, const struct tensor* a, const char* b_word,
                         const struct tensor* b);

// Dies unless the tensor has this shape. `meaning` says what it should hold.
void check_shape(const char* word, const struct tensor* tensor, size_t rank, const size_t* shape,
                 const char* meaning);
