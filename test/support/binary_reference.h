// What the binary operators must give.
#pragma once

#include <string>
#include <vector>

#include "test/support/unary_reference.h"

namespace lutra::test {

// The arguments of create.
struct Binary {
  lutra_binary_operator type;
  lutra_datatype datatype;
  lutra_quantization_params a = {0, 1, 0, 0}, b = {0, 1, 0, 0}, output = {0, 1, 0, 0};
  uint32_t flags = 0;
};

std::vector<lutra_binary_operator> BinaryOperators();
// As the references have them.
std::pair<int, std::string> NumberAndName(lutra_binary_operator type);
lutra_datatype OutputType(lutra_binary_operator type, lutra_datatype input);
inline lutra_datatype OutputType(const Binary& binary) {
  return OutputType(binary.type, binary.datatype);
}
// Whether TVM and TFLite have it.
bool HasIntegerArithmetic(lutra_binary_operator type);
bool IsSupported(const Binary& binary);
// Every combination of operator, datatype and arithmetic that the docs list, but for int64, with
// typical scales.
std::vector<Binary> SupportedBinaries();
std::string NameOf(const Binary& binary);

Verdict Judge(const Binary& binary, Bits a, Bits b, Bits output);

}  // namespace lutra::test
