#include "test/digests/digest.h"
#include "test/support/reduction_reference.h"

namespace lutra::test::reductions {
namespace {

// Ordinary values, since one NaN or infinity would hide all the rest of a sum.
template <typename Job>
void Digest(const std::string& name, const Job& job) {
  const Bytes input = RandomTensor(InputType(job), Count(job.shape), Mix::kOrdinary, 1);
  const size_t count = Count(OutputShape(job));
  Bytes output(count * lutra_datatype_size(OutputType(job)));
  Check(RunEagerly(job, input.data(), output.data()));
  PrintDigest(name + "_" + lutra_datatype_name(OutputType(job)), OutputType(job), output.data(),
              count);
}

void DigestReductions() {
  for (Reduce reduce : SupportedReductions()) {
    reduce.input_quantization = {3, 0.07f, 0, 0};
    reduce.output_quantization = {5, 0.9f, 0, 0};
    const std::string name = std::string(lutra_reduce_operator_name(reduce.type)) + "_" +
                             lutra_datatype_name(reduce.input);
    Digest("reduce_rows_" + name, reduce.Over({21, 300}, {1}));
    Digest("reduce_columns_" + name, reduce.Over({41, 150}, {0}));
  }
  for (const lutra_datatype type : {kFp32, kFp16, kBf16, kInt32, kInt64}) {
    Digest("cumsum_rows", Cumsum{type, {5, 300}, 1});
    Digest("cumsum_columns", Cumsum{type, {10, 150}, 0});
  }
}

void DigestPooling() {
  for (const lutra_datatype datatype : {kFp32, kFp16, kBf16, kQint8, kQuint8}) {
    for (const lutra_pooling type : {lutra_pooling_max, lutra_pooling_average}) {
      Digest(std::string("pooling_") + lutra_pooling_name(type),
             Pooling{type, datatype, SquareWindow(3, 2, 1), 0, {1, 5, 7, 150}, {3, 0.07f, 0, 0}});
    }
  }
}

const DigestFamily kReduce("reduce", DigestReductions), kPooling("pooling", DigestPooling);

}  // namespace
}  // namespace lutra::test::reductions
