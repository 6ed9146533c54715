#include <algorithm>

#include "test/digests/digest.h"
#include "test/support/fused_reference.h"

namespace lutra::test {
namespace {

void DigestFused() {
  const size_t shape[] = {kDigestElements / 30, 30}, transposed[] = {1, kDigestElements / 30};
  for (uint64_t seed = 0; seed < 40; seed++) {
    Random random(seed);
    const Graph graph = RandomGraph(random);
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
