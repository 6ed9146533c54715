#include "test/digests/digest.h"
#include "test/support/binary_reference.h"

namespace lutra::test {
namespace {

void DigestBinaries() {
  const size_t shape[] = {kDigestElements / 3, 3};
  for (Binary binary : SupportedBinaries()) {
    const lutra_datatype type = binary.datatype;
    Bytes output(kDigestElements * lutra_datatype_size(type));
    // The scales of a model, and ones so far apart that each takes another kernel.
    for (const float factor : {1.0f, 300.0f, 1e20f}) {
      binary.a.scale *= factor;
      Check(lutra_run_binary_elementwise_nd(binary.type, type, &binary.a, &binary.b, &binary.output,
                                            binary.flags, 2, shape, 2, shape, DigestInput(type, 1),
                                            DigestInput(type, 2), output.data(), nullptr));
      PrintDigest(NameOf(binary), OutputType(binary), output.data(), kDigestElements, binary.flags);
      if (!IsCode(type)) break;
    }
  }
}

const DigestFamily kFamily("binary", DigestBinaries);

}  // namespace
}  // namespace lutra::test
