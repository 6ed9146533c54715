// The checks on GGUF's block formats.
#pragma once

#include "microkernels/blocks/formats.h"

enum lutra_status lutra_check_block_format(enum lutra_block_format format);

// That the argument of that name is whole blocks of a checked format.
enum lutra_status lutra_check_whole_blocks(enum lutra_block_format format, const char* name,
                                           size_t elements);
