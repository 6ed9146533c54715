// A digest is a hash of an operator's output on fixed inputs, and must be the same on every target.
// Each family of operators prints its own, from a file in this folder.
#pragma once

#include <string>
#include <vector>

#include "test/support/inputs.h"
#include "test/support/registry.h"

namespace lutra::test {

using Bytes = std::vector<uint8_t>;
using DigestFamily = Registered<void (*)()>;

// Enough for many vectors of any ISA, and not a whole number of them.
inline constexpr size_t kDigestElements = 1500;

// Ends the program if a call failed.
void Check(lutra_status status);

// Random::Elements, packed. It lasts as long as the program.
const void* DigestInput(lutra_datatype type, uint64_t seed, size_t count = kDigestElements);

// Prints the digest of `count` elements of a byte or more. Every NaN of fp32, fp16 or bf16 counts
// as the same. `flags` is an arithmetic flag or 0. A name has "fp16" in it if the result was
// rounded to fp16 on the way, which tools/test needs to know.
void PrintDigest(const std::string& name, lutra_datatype type, const void* output, size_t count,
                 uint32_t flags = 0);

// The same for output in which every bit counts.
void PrintDigestOfBytes(const std::string& name, const void* output, size_t size);

}  // namespace lutra::test
