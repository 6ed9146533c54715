// Files that appear whole and together, or not at all. These functions die on any failure.
#pragma once

#include <stddef.h>

// Starts one of up to two files, which the writes then go to.
void output_file_open(const char* path);
void output_file_write(const void* data, size_t size);

// Puts all that were opened in their places.
void output_files_commit(void);
