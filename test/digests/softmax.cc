#include "test/digests/digest.h"
#include "test/support/softmax_reference.h"

namespace lutra::test {
namespace {

void Digest(const std::string& name, const Softmax& softmax, double radius) {
  const size_t count = Count(softmax.shape);
  const Bytes x = Pack(softmax.input, Uniform(softmax.input, count, 0, radius));
  const Bytes mask =
      Pack(softmax.MaskStorage(), Uniform(softmax.MaskStorage(), softmax.MaskSpan(), 1, 2, 2));
  Bytes y(count * SizeOf(softmax.output));
  Check(softmax.RunEagerly(x.data(), mask.empty() ? nullptr : mask.data(), y.data(), nullptr));
  PrintDigest(name + "_" + lutra_datatype_name(softmax.output), softmax.output, y.data(), count);
}

void DigestSoftmax() {
  for (const uint32_t flags : {0, LUTRA_FLAG_LOG}) {
    const std::string name = flags == 0 ? "softmax" : "log_softmax";
    for (const lutra_datatype type : kRowFloats) {
      Digest(name + "_short", {type, type, {40, 10}, flags}, 90);
      Digest(name + "_causal", {type, type, {5, 299}, flags | LUTRA_FLAG_CAUSAL, 0.3f}, 20);
      Digest(name + "_bool_mask",
             {type, type, {43, 9}, flags, 0.3f, 0, lutra_datatype_bool, {43, 1}}, 900);
      Digest(name + "_long", {type, type, {4500}, flags, 1, 0, type, {4500}}, 5);
    }
    for (const lutra_datatype type : {kQint8, kQuint8}) {
      Softmax softmax = {kQint8, type, {12, 390}, flags | LUTRA_FLAG_CAUSAL};
      softmax.input_quantization = {3, 0.04f, 0, 0};
      softmax.output_quantization = {flags == 0 ? 0 : 127, flags == 0 ? 1e-4f : 0.1f, 0, 0};
      Digest(name, softmax, 128);
    }
  }
}

const DigestFamily kFamily("softmax", DigestSoftmax);

}  // namespace
}  // namespace lutra::test
