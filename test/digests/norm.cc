#include "test/digests/digest.h"
#include "test/support/norm_reference.h"

namespace lutra::test {
namespace {

void DigestNorms() {
  for (const lutra_norm type : kNorms) {
    for (const lutra_datatype datatype : kRowFloats) {
      // Rows of 3 from the usual input have every kind of number, and leave some rows finite.
      for (const size_t channels : {3, 499}) {
        const Norm norm = {type, datatype, kDigestElements / channels, channels};
        const Bytes x = Pack(datatype, Uniform(datatype, kDigestElements, 1, 3));
        Bytes y(x.size());
        Check(norm.RunEagerly(
            {channels == 3 ? DigestInput(datatype, 1) : x.data(), x.data(), x.data(),
             type == lutra_norm_rms ? nullptr : x.data(), nullptr, y.data()},
            nullptr));
        PrintDigest(std::string(lutra_norm_name(type)) + "_norm_" + std::to_string(channels) + "_" +
                        lutra_datatype_name(datatype),
                    datatype, y.data(), norm.rows * channels);
      }
    }
  }
}

const DigestFamily kFamily("norm", DigestNorms);

}  // namespace
}  // namespace lutra::test
