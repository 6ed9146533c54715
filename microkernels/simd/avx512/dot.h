#pragma once

#define X86_REGISTER "v"
#define X86_VNNI ""
#include "microkernels/simd/x86/dot.h"
