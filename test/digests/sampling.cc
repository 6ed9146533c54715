#include "test/digests/digest.h"
#include "test/support/sampling_reference.h"

namespace lutra::test {
namespace {

void DigestSampling() {
  for (const lutra_datatype type : kRowFloats) {
    for (const uint32_t top_k : {0, 40}) {
      const Sample sample = {type, {0.8f, 0.9f, 0.01f, top_k}, 8, 300};
      const Bytes logits = Pack(type, Uniform(type, sample.Span(), 0, 4));
      const Bytes draws = Pack(kFp32, Uniform(kFp32, sample.rows, 0.5, 0.49, 2));
      std::vector<int32_t> tokens(sample.rows);
      Check(sample.RunEagerly(logits.data(), draws.data(), tokens.data(), nullptr));
      PrintDigest("sample_" + std::to_string(top_k) + "_" + lutra_datatype_name(type), kInt32,
                  tokens.data(), tokens.size());
    }
  }
}

const DigestFamily kFamily("sampling", DigestSampling);

}  // namespace
}  // namespace lutra::test
