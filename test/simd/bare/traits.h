#pragma once

#define SIMD_BYTES BARE_BYTES
