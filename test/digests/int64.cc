#include "test/digests/digest.h"
#include "test/support/int64_reference.h"

namespace lutra::test {
namespace {

constexpr size_t kCount = kDigestElements;

void DigestElementwise() {
  Wides output(kCount);
  for (const Unary& unary : Int64Unaries()) {
    const Bytes input = PackWide(unary.input, RandomWides(unary.input, kCount, 1));
    Check(lutra_run_unary_elementwise_nc(unary.type, unary.input, unary.output, &unary.params,
                                         nullptr, nullptr, unary.flags, 1, kCount, kCount, kCount,
                                         nullptr, input.data(), output.data()));
    PrintDigest(NameOf(unary) + (unary.flags ? "_truncating" : ""), unary.output, output.data(),
                kCount);
  }
  const Wides a = RandomWides(kInt64, kCount, 1), b = RandomWides(kInt64, kCount, 2);
  for (const lutra_binary_operator type : Int64Binaries()) {
    Check(lutra_run_binary_elementwise_nd(type, kInt64, nullptr, nullptr, nullptr, 0, 1, &kCount, 1,
                                          &kCount, a.data(), b.data(), output.data(), nullptr));
    PrintDigest(std::string(lutra_binary_operator_name(type)) + "_int64", OutputType(type, kInt64),
                output.data(), kCount);
  }
}

void DigestOrdering(const std::string& suffix, Spread spread) {
  constexpr size_t kKept = 20;
  const Wides x = MakeWideRow(spread, kCount, 3);
  Wides values(kCount), indices(kCount);
  Check(lutra_run_sort_nd(kInt64, kAscending, 0, 1, &kCount, 0, x.data(), values.data(), nullptr));
  PrintDigest("sort" + suffix, kInt64, values.data(), kCount);
  Check(lutra_run_searchsorted_nd(kInt64, kInt64, lutra_side_right, 0, 1, &kCount, 1, &kCount,
                                  values.data(), x.data(), indices.data(), nullptr));
  PrintDigest("searchsorted" + suffix, kInt64, indices.data(), kCount);
  Check(lutra_run_argsort_nd(kInt64, kInt64, kDescending, 0, 1, &kCount, 0, x.data(),
                             indices.data(), nullptr));
  PrintDigest("argsort" + suffix, kInt64, indices.data(), kCount);
  Check(lutra_run_topk_nd(kInt64, kInt64, kDescending, 0, 1, &kCount, 0, kKept, x.data(),
                          values.data(), &values[kKept], nullptr));
  PrintDigest("topk" + suffix, kInt64, values.data(), 2 * kKept);
}

const DigestFamily kFamily("int64", [] {
  DigestElementwise();
  DigestOrdering("_int64_narrow", Spread::kNarrow);
  DigestOrdering("_int64_wide", Spread::kEveryLength);
});

}  // namespace
}  // namespace lutra::test
