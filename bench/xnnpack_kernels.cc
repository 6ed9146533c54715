#include "bench/xnnpack_kernels.h"

#include "bench/words.h"
#include "test/support/inputs.h"

namespace lutra::bench {

bool XnnpackVectorizes(const Unary& unary) {
  // What has no kernel of its own goes through its table kernel.
  if (test::IsCode(unary.input) && test::IsCode(unary.output)) return true;
  if (unary.type == lutra_unary_convert) {
    return IsAmong(
        std::string(lutra_datatype_name(unary.input)) + ">" + lutra_datatype_name(unary.output),
        "fp32>fp16 fp32>bf16 fp32>qint8 fp32>quint8 fp16>fp32 fp16>qint8 bf16>fp32 "
        "qint8>fp32 qint8>fp16 quint8>fp32");
  }
  const std::string name = lutra_unary_operator_name(unary.type);
  if (unary.input == test::kBf16) return IsAmong(name, "reciprocal_square_root sigmoid square");
  if (unary.input == test::kInt32) return false;
  if (name == "gelu") return unary.input == test::kFp32;
  return IsAmong(
      name,
      "abs approxgelu bankers_rounding ceiling clamp cosine elu exp floor hardswish "
      "leaky_relu log negate reciprocal_square_root sigmoid sine square square_root tanh");
}

bool XnnpackVectorizes(const Binary& binary) {
  const std::string name = lutra_binary_operator_name(binary.type);
  if (binary.datatype == test::kBf16 || binary.datatype == test::kInt32) return false;
  if (IsAmong(name, "add subtract multiply prelu")) return true;
  if (name == "copysign") return binary.datatype == test::kFp32;
  return !test::IsCode(binary.datatype) &&
         IsAmong(name, "divide maximum minimum squared_difference");
}

}  // namespace lutra::bench
