// NumPy's .npy files, in formats 1 to 3. These functions die on any failure, naming its cause.
#pragma once

#include <stdio.h>

#include "tools/cli/tensor.h"

// `datatype` is what to read the array as, or lutra_datatype_invalid for what it is. float64 can be
// read as fp32, int64 as int32, uint16 or two raw bytes as bf16, and an integer as any datatype
// that is written as that integer. "-" is standard input.
struct tensor npy_read(const char* path, enum lutra_datatype datatype);

// As npy_read, but an array that cannot be read as the datatype is read as what it is.
struct tensor npy_read_preferring(const char* path, enum lutra_datatype datatype);

// As npy_read, from an open file, which `path` names in messages.
struct tensor npy_read_stream(FILE* file, const char* path, enum lutra_datatype datatype);

// Whatever a header claims, the memory taken is at most this and twice the bytes that came.
enum { npy_first_read = 65536 };

// Room for the longest shape, and for padding to NumPy's alignment of 64.
enum { npy_longest_header = tensor_max_rank * 22 + 192 };

// What comes before the tensor's data in a file, and its size. NumPy has no bf16, so that is
// written as uint16.
size_t npy_format_header(const struct tensor* tensor, char header[npy_longest_header]);
