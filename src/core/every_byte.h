#pragma once

#include <stdint.h>

// The bytes 0 to 255. A kernel that runs on them gives its own table.
extern const uint8_t lutra_every_byte[256];
