#include "bench/xnnpack_kernels.h"

#include "bench/words.h"
#include "test/support/inputs.h"

namespace lutra::bench {
namespace {

bool HasVectorConvert(XnnpackBuild build, const std::string& types) {
  if (IsAmong(types,
              "fp32>fp16 fp32>qint8 fp32>quint8 fp16>fp32 qint8>fp32 qint8>fp16 quint8>fp32"))
    return true;
#ifdef __x86_64__
  // The peers are capped as Lutra is, so its ISA is theirs.
  if (build == XnnpackBuild::kExecuTorch && IsAmong(lutra_isa(), "avx512 avx512vbmi")) {
    return IsAmong(types, "fp16>qint8 bf16>fp32") ||
           (types == "fp32>bf16" && __builtin_cpu_supports("avx512bf16"));
  }
#else
  (void)build;
#endif
  return false;
}

}  // namespace

XnnpackBuild XnnpackBuildAt(const std::string& library_path) {
  return library_path.find("libexecutorch_backend_xnnpack") == std::string::npos
             ? XnnpackBuild::kOther
             : XnnpackBuild::kExecuTorch;
}

bool HasVectorKernel(XnnpackBuild build, const Unary& unary) {
  // An 8-bit operator without a kernel of its own uses the table kernel.
  if (test::IsCode(unary.input) && test::IsCode(unary.output)) return true;
  if (unary.type == lutra_unary_convert) {
    return HasVectorConvert(build, std::string(lutra_datatype_name(unary.input)) + ">" +
                                       lutra_datatype_name(unary.output));
  }
  if (unary.input != test::kFp32 && unary.input != test::kFp16) return false;
  const std::string name = lutra_unary_operator_name(unary.type);
  return IsAmong(name,
                 "abs bankers_rounding ceiling clamp elu floor hardswish leaky_relu negate "
                 "reciprocal_square_root sigmoid square square_root tanh") ||
         (unary.input == test::kFp32 && IsAmong(name, "gelu log")) ||
         (build == XnnpackBuild::kExecuTorch && IsAmong(name, "approxgelu cosine exp log sine"));
}

bool HasVectorKernel(XnnpackBuild build, const Binary& binary) {
  const std::string name = lutra_binary_operator_name(binary.type);
  if (test::IsCode(binary.datatype)) {
    return IsAmong(name, "add subtract multiply") ||
           (name == "prelu" && build == XnnpackBuild::kExecuTorch);
  }
  if (name == "copysign") return binary.datatype == test::kFp32;
  return (binary.datatype == test::kFp32 || binary.datatype == test::kFp16) &&
         IsAmong(name, "add subtract multiply divide maximum minimum squared_difference prelu");
}

}  // namespace lutra::bench
