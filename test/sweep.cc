// Runs all 2^32 inputs through each operator that takes fp32, and prints the worst errors. Every
// vector ISA that this CPU has must also give the bits that the library's own choice gave.
//
//   sweep [--stride N] [NAME...]    every Nth input, of the operators whose names start so
#include <pthreadpool.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <string>
#include <vector>

#include "test/support/kernel_cases.h"
#include "test/support/unary_reference.h"

namespace lutra::test {
namespace {

constexpr size_t kChunk = 1 << 14;

struct Findings {
  double ulps = 0, absolute = 0;
  Bits worst_input = 0, failing_input = 0;
  uint64_t failures = 0;
};

struct Sweep {
  Unary unary;
  uint64_t stride;
  std::vector<const lutra_kernel*> other_isas;
  std::mutex mutex;
  Findings findings;
};

std::string WithoutIsa(const std::string& name) { return name.substr(0, name.rfind('_')); }

std::vector<const lutra_kernel*> OtherVectorKernels(const Unary& unary) {
  lutra_operator_t op = nullptr;
  lutra_create_unary_elementwise_nc(unary.type, unary.input, unary.output, &unary.params, nullptr,
                                    &unary.output_quantization, 0, &op);
  const std::string chosen = lutra_operator_kernel_name(op);
  lutra_delete_operator(op);
  std::vector<const lutra_kernel*> kernels;
  for (const KernelCase& each : MapKernels()) {
    if (each.kernel != each.scalar && each.kernel->name != chosen &&
        WithoutIsa(each.kernel->name) == WithoutIsa(chosen)) {
      kernels.push_back(each.kernel);
    }
  }
  return kernels;
}

lutra_kernel_params KernelParams(const Unary& unary) {
  lutra_kernel_params params = {};
  params.y = unary.output_quantization;
  params.y.quant_min = LowestCode(unary.output);
  params.y.quant_max = params.y.quant_min + 255;
  std::memcpy(&params.clamp, &unary.params, sizeof unary.params);
  return params;
}

void SweepChunk(void* context, size_t chunk) {
  Sweep& sweep = *static_cast<Sweep*>(context);
  const Unary& unary = sweep.unary;
  std::array<Bits, kChunk> input, output = {}, other = {};
  for (size_t i = 0; i < kChunk; i++)
    input[i] = static_cast<Bits>((chunk * kChunk + i) * sweep.stride);
  const size_t size = SizeOf(unary.output);
  Findings found;
  const auto fail = [&](size_t i) { found.failures++, found.failing_input = input[i]; };
  const auto at = [&](const std::array<Bits, kChunk>& data, size_t i) {
    return data[i * size / 4] >> (i * size % 4 * 8) & (~0u >> (32 - 8 * size));
  };
  if (lutra_run_unary_elementwise_nc(unary.type, unary.input, unary.output, &unary.params, nullptr,
                                     &unary.output_quantization, 0, 1, kChunk, kChunk, kChunk,
                                     nullptr, input.data(),
                                     output.data()) != lutra_status_success) {
    fail(0);
  }
  std::array<float, kChunk> rounded;
  std::memcpy(rounded.data(), input.data(), sizeof rounded);
  if (unary.output == kFp32) RoundTrueValues(unary, kChunk, rounded.data());
  for (size_t i = 0; i < kChunk; i++) {
    if (unary.output == kFp32) {
      Bits truth;
      std::memcpy(&truth, &rounded[i], sizeof truth);
      if (output[i] == truth || (std::isnan(rounded[i]) && output[i] << 1 > 0xFF000000)) continue;
    } else if (sweep.stride == 1 && i > 1 && i + 1 < kChunk && at(output, i - 1) == at(output, i) &&
               at(output, i + 1) == at(output, i)) {
      // A conversion is monotonic within a chunk, so the ends of a run of equal outputs settle it.
      continue;
    }
    const Verdict verdict = Judge(unary, input[i], at(output, i));
    if (!verdict.is_right) fail(i);
    if (verdict.ulps > found.ulps) found.ulps = verdict.ulps, found.worst_input = input[i];
    found.absolute = std::max(found.absolute, verdict.absolute);
  }
  const lutra_kernel_params params = KernelParams(unary);
  for (const lutra_kernel* kernel : sweep.other_isas) {
    map_dense(kernel, kChunk, input.data(), other.data(), &params);
    if (other == output) continue;
    for (size_t i = 0; i < kChunk; i++) {
      if (!SameElement(unary.output, at(output, i), at(other, i))) fail(i);
    }
  }
  const std::lock_guard lock(sweep.mutex);
  Findings& total = sweep.findings;
  if (found.ulps > total.ulps) total.ulps = found.ulps, total.worst_input = found.worst_input;
  if (found.failures != 0)
    total.failures += found.failures, total.failing_input = found.failing_input;
  total.absolute = std::max(total.absolute, found.absolute);
}

bool Report(const Unary& unary, const Findings& findings) {
  std::printf("%-34s", NameOf(unary).c_str());
  if (findings.ulps != 0)
    std::printf(" %.2f ULP at %.9g", findings.ulps, ValueOf(kFp32, findings.worst_input));
  if (findings.absolute != 0) std::printf(", or %.2g absolute", findings.absolute);
  if (findings.failures != 0) {
    std::printf(" FAILED on %llu inputs, such as %s",
                static_cast<unsigned long long>(findings.failures),
                Describe(kFp32, findings.failing_input).c_str());
  } else if (findings.ulps == 0) {
    std::printf(" exact");
  }
  std::printf("\n");
  (void)std::fflush(stdout);
  return findings.failures == 0;
}

int Main(std::vector<std::string> names) {
  uint64_t stride = 1;
  if (names.size() >= 2 && names[0] == "--stride") {
    stride = std::max(1ULL, std::strtoull(names[1].c_str(), nullptr, 10));
    names.erase(names.begin(), names.begin() + 2);
  }
  pthreadpool_t pool = pthreadpool_create(0);
  int passed = 0, failed = 0;
  for (const Unary& unary : SupportedUnaries()) {
    const auto is_prefix = [&](const std::string& name) {
      return NameOf(unary).rfind(name, 0) == 0;
    };
    if (unary.input != kFp32 ||
        (!names.empty() && std::none_of(names.begin(), names.end(), is_prefix)))
      continue;
    Sweep sweep = {unary, stride, OtherVectorKernels(unary), {}, {}};
    pthreadpool_parallelize_1d(pool, SweepChunk, &sweep, (UINT32_MAX / stride) / kChunk + 1,
                               PTHREADPOOL_FLAG_YIELD_WORKERS);
    (Report(unary, sweep.findings) ? passed : failed)++;
  }
  pthreadpool_destroy(pool);
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed == 0 && passed != 0 ? 0 : 1;
}

}  // namespace
}  // namespace lutra::test

int main(int argc, char** argv) { return lutra::test::Main({argv + 1, argv + argc}); }
