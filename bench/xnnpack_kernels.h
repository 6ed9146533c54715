// Where XNNPACK runs a vector kernel. Elsewhere it runs a scalar kernel or its reference loop, and
// a ratio says little about Lutra.
//
// That depends on the ISA and on the build. The lists were made on x86, by looking at the
// instructions that each of the two packaged builds executes in each cell, with and without
// AVX-512. Any other build is taken to have what both have, and Arm what AVX2 has.
#pragma once

#include "bench/library.h"

namespace lutra::bench {

enum class XnnpackBuild { kExecuTorch, kOther };

XnnpackBuild XnnpackBuildAt(const std::string& library_path);

bool HasVectorKernel(XnnpackBuild build, const Unary& unary);
bool HasVectorKernel(XnnpackBuild build, const Binary& binary);

}  // namespace lutra::bench
