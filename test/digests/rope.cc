#include "test/digests/digest.h"
#include "test/support/rope_reference.h"

namespace lutra::test {
namespace {

void DigestRope() {
  for (const lutra_datatype type : kRowFloats) {
    for (const uint32_t flags : {0, LUTRA_FLAG_INTERLEAVED}) {
      const Rope rope = {type, 2, 3, 2, 125, 110, flags};
      Bytes y(rope.Elements() * SizeOf(type));
      Check(rope.RunEagerly(DigestInput(type, 1), DigestInput(kFp32, 2), DigestInput(kFp32, 3),
                            y.data(), nullptr));
      PrintDigest(
          std::string(flags == 0 ? "rope_" : "rope_interleaved_") + lutra_datatype_name(type), type,
          y.data(), rope.Elements());
    }
  }
}

const DigestFamily kFamily("rope", DigestRope);

}  // namespace
}  // namespace lutra::test
