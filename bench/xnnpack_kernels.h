// Where XNNPACK 75db3c0 has a vector kernel for x86. Elsewhere it runs a plain loop, and a ratio
// says little about Lutra.
#pragma once

#include "bench/library.h"

namespace lutra::bench {

bool XnnpackVectorizes(const Unary& unary);
bool XnnpackVectorizes(const Binary& binary);

}  // namespace lutra::bench
