#include "test/digests/digest.h"
#include "test/support/quantized_reference.h"

namespace lutra::test {
namespace {

// Dynamic quantization of each row, and back.
void DigestPerChannel() {
  const size_t shape[] = {kDigestElements / 5, 5};
  std::vector<lutra_quantization_params> rows(shape[0]);
  for (const lutra_datatype type : {kFp32, kFp16, kBf16}) {
    const void* input = DigestInput(type, 3);
    const std::string name = lutra_datatype_name(type);
    Bytes codes(kDigestElements), output(kDigestElements * SizeOf(type));
    for (const uint32_t flags : kArithmetics) {
      const lutra_datatype quantized = flags & (kTvm | kOnnx) ? kQint8 : kQuint8;
      Check(lutra_run_choose_quantization_nc(
          type, quantized, flags == kTvm ? lutra_scheme_symmetric : lutra_scheme_asymmetric, 0, 0,
          lutra_granularity_per_row, 0, shape[0], 5, 5, nullptr, input, rows.data()));
      Check(lutra_run_convert_per_channel_nd(type, quantized, shape[0], rows.data(), flags, 2,
                                             shape, 0, input, codes.data(), nullptr));
      Check(lutra_run_convert_per_channel_nd(quantized, type, shape[0], rows.data(), flags, 2,
                                             shape, 0, codes.data(), output.data(), nullptr));
      PrintDigest("per_channel_quantize_" + name, quantized, codes.data(), kDigestElements, flags);
      PrintDigest("per_channel_dequantize_" + name, type, output.data(), kDigestElements, flags);
    }
  }
}

const DigestFamily kFamily("per_channel", DigestPerChannel);

}  // namespace
}  // namespace lutra::test
