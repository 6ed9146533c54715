#include "test/digests/digest.h"

namespace lutra::test {
namespace {

void DigestOrdering() {
  const size_t shape[] = {kDigestElements};
  // Each is hashed whole, so what one datatype leaves there counts for the next.
  std::vector<uint32_t> values(kDigestElements), indices(kDigestElements), output(kDigestElements);
  for (const lutra_datatype type : {kFp32, kFp16, kBf16, kInt32, kQint8, kQuint8}) {
    // A NaN's bits count here, so the outputs are read as integers.
    const auto print = [&](const std::string& name, const std::vector<uint32_t>& result) {
      PrintDigest(name + "_" + lutra_datatype_name(type), kInt32, result.data(), result.size());
    };
    const void* x = DigestInput(type, 4);
    Check(
        lutra_run_sort_nd(type, lutra_order_ascending, 0, 1, shape, 0, x, values.data(), nullptr));
    print("sort", values);
    Check(lutra_run_searchsorted_nd(type, kFp32, lutra_side_right, 0, 1, shape, 1, shape,
                                    values.data(), x, output.data(), nullptr));
    print("searchsorted", output);
    Check(lutra_run_argsort_nd(type, kInt32, lutra_order_descending, 0, 1, shape, 0, x,
                               indices.data(), nullptr));
    print("argsort", indices);
    Check(lutra_run_take_nd(type, kInt32, lutra_take_mode_checked, 0, 1, shape, 1, shape, 0, 0, x,
                            indices.data(), output.data(), nullptr));
    print("take", output);
    Check(lutra_run_topk_nd(type, kInt32, lutra_order_ascending, 0, 1, shape, 0, 20, x,
                            values.data(), &values[20], nullptr));
    print("topk", values);
  }
}

const DigestFamily kFamily("ordering", DigestOrdering);

}  // namespace
}  // namespace lutra::test
