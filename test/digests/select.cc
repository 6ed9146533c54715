#include "test/digests/digest.h"

namespace lutra::test {
namespace {

void DigestSelect() {
  const size_t shape[] = {kDigestElements / 100, 50};
  const lutra_layout layouts[] = {
      {1, shape + 1, nullptr}, {2, shape, nullptr}, {2, shape, nullptr}};
  for (const lutra_datatype type : {kQuint8, kBf16, kFp32, lutra_datatype_int64}) {
    Bytes output(kDigestElements / 2 * lutra_datatype_size(type));
    Check(lutra_run_select_nd(type, 0, layouts, DigestInput(kBool, 1), DigestInput(kFp32, 2),
                              DigestInput(kFp32, 3), output.data(), nullptr));
    PrintDigestOfBytes(std::string("select_") + lutra_datatype_name(type), output.data(),
                       output.size());
  }
}

const DigestFamily kFamily("select", DigestSelect);

}  // namespace
}  // namespace lutra::test
