// Softmax, the norms, RoPE and sampling.
#include "test/support/norm_reference.h"
#include "test/support/rope_reference.h"
#include "test/support/sampling_reference.h"
#include "test/support/softmax_reference.h"
#include "test/support/workloads.h"

namespace lutra::test::workloads {
namespace {

// 8 * kElements of fp32 in (0, 1). Input()'s NaNs would spoil every long row.
const void* Fractions() {
  static const Bytes input = Pack(kFp32, Uniform(kFp32, 8 * kElements, 0.5, 0.49));
  return input.data();
}

template <typename Call, typename... Tensors>
lutra_status Run(const Call& call, Mode mode, pthreadpool_t pool, Tensors... tensors) {
  if (mode == Mode::kEager) return call.RunEagerly(tensors..., pool);
  size_t size = 0;
  Bytes workspace;
  return InTurn({[&](auto* op) { return call.Create(op); },
                 [&](auto* op) { return call.Reshape(*op, &size, pool); },
                 [&](auto* op) {
                   workspace.resize(size);
                   return call.Setup(*op, workspace.data(), tensors...);
                 }},
                pool);
}

// An eager call allocates only if it needs a workspace.
Workload Of(const std::string& name, size_t eager_allocations, Softmax softmax) {
  softmax.input_quantization = kCodes;
  softmax.output_quantization = {0, 1e-4f, 0, 0};
  return Make(name, {1, eager_allocations}, [=](Mode mode, pthreadpool_t pool, uint8_t* y) {
    return Run(softmax, mode, pool, Fractions(), softmax.MaskSpan() == 0 ? nullptr : Fractions(),
               y);
  });
}

Workload Of(const std::string& name, size_t eager_allocations, const Norm& norm, size_t size) {
  return Make(
      name, {1, eager_allocations},
      [=](Mode mode, pthreadpool_t pool, uint8_t* y) {
        return Run(norm, mode, pool,
                   NormAddresses{Fractions(), Fractions(), Fractions(), Fractions(), nullptr, y});
      },
      size);
}

Workload Of(const std::string& name, size_t eager_allocations, const Sample& sample) {
  return Make(name, {1, eager_allocations}, [=](Mode mode, pthreadpool_t pool, uint8_t* y) {
    return Run(sample, mode, pool, Fractions(), Fractions(), y);
  });
}

lutra_status RunRope(Mode mode, pthreadpool_t pool, uint8_t* y) {
  return Run(Rope{kFp32, 2, kRows, 1, kColumns, 90}, mode, pool, Fractions(), Fractions(),
             Fractions(), y);
}

const Family kFamily("transformers", [] {
  return std::vector{
      Of("causal softmax", 0,
         Softmax{kFp32, kFp32, {4, kColumns, kColumns}, LUTRA_FLAG_CAUSAL, 130}),
      Of("masked log_softmax of columns", 1,
         Softmax{kFp32, kBf16, {kRows, kColumns}, LUTRA_FLAG_LOG, 3, 0, kFp32, {kRows, 1}}),
      Of("softmax of a long row", 1, Softmax{kFp32, kFp32, {kElements}, 0, 300}),
      Of("softmax of codes", 0, Softmax{kQint8, kQuint8, {kRows, kColumns}}),
      Of("softmax of a long row of codes", 1, Softmax{kQint8, kQuint8, {kElements}}),
      Of("layer norm", 0, Norm{lutra_norm_layer, kFp32, 2 * kRows, kColumns}, 8 * kElements),
      Of("rms norm of a long row", 1, Norm{lutra_norm_rms, kFp32, 1, 4 * kElements},
         16 * kElements),
      Make("rope", {1, 0}, RunRope),
      // Even scalar sorts a row this short without a workspace.
      Of("sample", 0, Sample{kFp32, {0.1f, 0.9f, 0, 0}, kElements / 16, 16}),
      Of("sample from a long row", 1, Sample{kFp32, {0.01f, 0.9f, 0, 0}, 1, kElements})};
});

}  // namespace
}  // namespace lutra::test::workloads
