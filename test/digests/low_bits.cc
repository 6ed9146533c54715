#include "test/digests/digest.h"
#include "test/support/blocks_reference.h"
#include "test/support/quantized_reference.h"
#include "test/support/row_reference.h"

namespace lutra::test {
namespace {

// A small float's NaN has any sign, so the inputs are finite.
void DigestScaled(lutra_datatype type) {
  const size_t n = kDigestElements - 1;
  const std::string name = lutra_datatype_name(type);
  const Bytes x = Pack(kFp32, Uniform(kFp32, n, 0, 9)),
              scales = Pack(kBf16, Uniform(kBf16, n, 0.7, 0.69));
  const lutra_quantization_params codes = {IsCode(type) ? 3 : 0, 0.37f, 0, 0};
  Bytes y(BytesOf(type, n)), back(4 * n);
  const auto print = [&](const std::string& kind) {
    PrintDigestOfBytes(kind + "_to_" + name, y.data(), y.size());
    PrintDigest(kind + "_from_" + name, kFp32, back.data(), n);
  };
  Check(lutra_run_unary_elementwise_nc(lutra_unary_convert, kFp32, type, nullptr, nullptr, &codes,
                                       0, 1, n, n, n, nullptr, x.data(), y.data()));
  Check(lutra_run_unary_elementwise_nc(lutra_unary_convert, type, kFp32, nullptr, &codes, nullptr,
                                       0, 1, n, n, n, nullptr, y.data(), back.data()));
  print("convert");
  const void* zero_points = IsCode(type) ? DigestInput(kInt32, 2) : nullptr;
  Check(Blockwise{kFp32, type, kBf16, 32, {n}}.RunEagerly(x.data(), scales.data(), zero_points,
                                                          y.data(), nullptr));
  Check(Blockwise{type, kFp32, kBf16, 32, {n}}.RunEagerly(y.data(), scales.data(), zero_points,
                                                          back.data(), nullptr));
  print("blockwise");
}

void DigestLowBits() {
  for (const lutra_datatype type : kScaledTypes) DigestScaled(type);
  const Bytes x = Pack(kFp32, Uniform(kFp32, kDigestElements, 0.3, 5));
  for (const lutra_block_format format : kBlockFormats) {
    Blocks job = {true, format, kFp32, 5, 288};
    const std::string name =
        std::string(format == lutra_block_format_mxfp4 ? "blocks_" : "fp16_blocks_") +
        lutra_block_format_name(format);
    Bytes packed(job.PackedSize()), back(4 * job.Span());
    Check(job.RunEagerly(x.data(), packed.data(), nullptr));
    job.quantizes = false;
    Check(job.RunEagerly(packed.data(), back.data(), nullptr));
    PrintDigestOfBytes("to_" + name, packed.data(), packed.size());
    PrintDigest("from_" + name, kFp32, back.data(), job.Span());
  }
  for (const uint32_t flags : {0u, kExecuTorch, kOnnx}) {
    // The parameters, the sums and the codes.
    std::vector<int32_t> results(10 + 5 + kDigestElements / 4);
    const QuantizeRows job = {kFp32, kQint8, lutra_scheme_asymmetric,
                              flags, 5,      kDigestElements / 5};
    Check(job.RunEagerly(x.data(), &results[15], results.data(), &results[10], nullptr));
    PrintDigest("quantize_rows", kInt32, results.data(), results.size(), flags);
  }
}

const DigestFamily kFamily("low_bits", DigestLowBits);

}  // namespace
}  // namespace lutra::test
