#include <algorithm>

#include "test/digests/digest.h"
#include "test/support/fused_reference.h"

namespace lutra::test {
namespace {

// That of version 0.1, so that a new operator or datatype changes no digest.
Vocabulary FixedVocabulary() {
  constexpr int kUnaryOperators = 29, kBinaryOperators = 18;
  Vocabulary fixed = {{kFp32, kFp16, kBf16, kInt32, kQint8, kQuint8}, {}, {}};
  const auto has = [&](lutra_datatype type) {
    return std::count(fixed.types.begin(), fixed.types.end(), type) != 0;
  };
  for (const Unary& unary : SupportedUnaries()) {
    if (unary.type < kUnaryOperators && has(unary.input) && has(unary.output))
      fixed.unaries.push_back(unary);
  }
  for (const Binary& binary : SupportedBinaries()) {
    if (binary.type < kBinaryOperators && has(binary.datatype)) fixed.binaries.push_back(binary);
  }
  return fixed;
}

void DigestFused() {
  const Vocabulary vocabulary = FixedVocabulary();
  const size_t shape[] = {kDigestElements / 30, 30}, transposed[] = {1, kDigestElements / 30};
  for (uint64_t seed = 0; seed < 40; seed++) {
    Random random(seed);
    const Graph graph = RandomGraph(random, vocabulary);
    std::vector<lutra_layout> layouts;
    std::vector<const void*> inputs;
    for (const lutra_fused_input& input : graph.inputs) {
      layouts.push_back({2, shape, inputs.size() % 2 ? transposed : nullptr});
      inputs.push_back(DigestInput(input.datatype, 5));
    }
    const lutra_datatype type = graph.ValueAt(graph.outputs[0]).datatype;
    Bytes output(kDigestElements * lutra_datatype_size(type));
    void* outputs[] = {output.data()};
    Check(lutra_run_fused_elementwise_nd(inputs.size(), graph.inputs.data(), graph.steps.size(),
                                         graph.steps.data(), 1, graph.outputs.data(), 0,
                                         layouts.data(), nullptr, inputs.data(), outputs, nullptr));
    const bool has_fp16 =
        std::any_of(graph.steps.begin(), graph.steps.end(),
                    [](const lutra_fused_step& step) { return step.datatype == kFp16; });
    PrintDigest("fused_" + std::to_string(seed) + (has_fp16 ? "_fp16" : ""), type, output.data(),
                kDigestElements);
  }
}

const DigestFamily kFamily("fused", DigestFused);

}  // namespace
}  // namespace lutra::test
