#include "test/digests/digest.h"
#include "test/support/quantized_reference.h"
#include "test/support/unary_reference.h"

namespace lutra::test {
namespace {

void DigestUnaries() {
  const size_t n = kDigestElements;
  for (const Unary& unary : SupportedUnaries()) {
    Bytes output(n * lutra_datatype_size(unary.output));
    for (const uint32_t flags : kArithmetics) {
      const bool is_tflites =
          flags == kTfLite && unary.type == lutra_unary_leaky_relu && IsCode(unary.input);
      if (flags != 0 && !HasFrameworkArithmetic(unary) && !is_tflites) continue;
      Check(lutra_run_unary_elementwise_nc(unary.type, unary.input, unary.output, &unary.params,
                                           &unary.input_quantization, &unary.output_quantization,
                                           flags, 1, n, n, n, nullptr, DigestInput(unary.input, 1),
                                           output.data()));
      PrintDigest(NameOf(unary), unary.output, output.data(), n, flags);
    }
  }
}

const DigestFamily kFamily("unary", DigestUnaries);

}  // namespace
}  // namespace lutra::test
