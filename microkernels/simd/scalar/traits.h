#pragma once

#define SIMD_BYTES 4
