#include "test/support/kernel_cases.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <string>

#include "test/support/inputs.h"

extern "C" {
#include "src/ordering/row.h"
}

namespace lutra::test {
namespace {

lutra_datatype TypeOf(uint8_t type) { return static_cast<lutra_datatype>(type); }

const lutra_kernel* InSlot(const lutra_isa_row& isa, size_t slot) {
  const lutra_kernel* kernel = isa.kernels;
  while (kernel->name != nullptr && kernel->slot != slot) kernel++;
  return kernel;
}

void DrawClamp(Random& random, lutra_datatype type, lutra_kernel_params* params) {
  Bits bounds[2];
  for (Bits& bound : bounds) {
    do bound = random.Element(type);
    while (std::isnan(ValueOf(type, bound)));
  }
  if (ValueOf(type, bounds[0]) >= ValueOf(type, bounds[1])) std::swap(bounds[0], bounds[1]);
  if (ValueOf(type, bounds[0]) == ValueOf(type, bounds[1])) bounds[0] = bounds[1];
  for (size_t i = 0; i < 2; i++) StoreBits(type, &params->clamp, i, bounds[i]);
}

void DrawAffine(Random& random, lutra_kernel_params* params) {
  const auto draw = [&](int low, int high) {
    return static_cast<int16_t>(random.Between(low, high));
  };
  const auto draw_byte = [&](int low, int high) { return static_cast<uint8_t>(draw(low, high)); };
  params->affine = {draw(0, 255),
                    draw(1, random.Between(0, 1) ? 3 : 127),
                    {draw(0, 32767), draw(0, 32767)},
                    draw(0, 255),
                    draw_byte(0, 20),
                    draw_byte(235, 255),
                    static_cast<uint8_t>(draw(0, 1) * 128),
                    static_cast<uint8_t>(draw(0, 1) * 128)};
}

void DrawLinear(Random& random, lutra_kernel_params* params) {
  params->linear = {
      {random.Between(0, lutra_most_weight), lutra_most_weight >> random.Between(0, 3)},
      0,
      random.Between(19, 21)};
  for (const int32_t weight : params->linear.weights)
    params->linear.bias += (weight * random.Between(-127, 128)) & ~127;
}

// As far as the operand of that many bits has room.
lutra_rescale DrawRescale(Random& random, int operand_bits, int right_shift) {
  return {random.Between(1 << 30, INT32_MAX - 1), 31 - operand_bits,
          std::min(31, right_shift + random.Between(0, 3))};
}

std::vector<uint8_t> DrawChannels(Random& random, size_t count) {
  std::vector<uint8_t> bytes(count * sizeof(lutra_channel));
  for (size_t i = 0; i < count; i++) {
    const lutra_quantization_params drawn =
        random.Quantization(kQuint8, i % 8 ? -4 : -126, i % 8 ? 4 : 127);
    const lutra_channel channel = {i % 5 ? drawn.scale : 1, static_cast<uint8_t>(drawn.zero_point),
                                   static_cast<uint8_t>(drawn.quant_min),
                                   static_cast<uint8_t>(drawn.quant_max), 0};
    std::memcpy(&bytes[i * sizeof channel], &channel, sizeof channel);
  }
  return bytes;
}

lutra_kernel_params DrawParams(const lutra_kernel& kernel, Random& random, uint64_t seed) {
  const int low = seed < 12   ? -7
                  : seed < 18 ? -36
                              : -126,
            high = seed < 12   ? -2
                   : seed < 18 ? 33
                               : 127;
  lutra_kernel_params params = {};
  params.a = random.Quantization(TypeOf(kernel.a_type), low, high);
  params.b = random.Quantization(TypeOf(kernel.b_type), low, high);
  params.y = random.Quantization(TypeOf(kernel.y_type), low, high);
  if (seed % 6 == 2) params.a.scale = params.y.scale = 1;

  const auto is = [&](const char* word) { return std::strstr(kernel.name, word) != nullptr; };
  const int far = seed % 6 == 5 ? 31 : 0;
  if (is("multiply_fixed_point")) {
    params.factor = random.Scale(seed % 2 ? -10 : -30, seed % 2 ? -5 : 9);
  } else if (is("_fixed_point")) {
    DrawLinear(random, &params);
  } else if (is("_tvm")) {
    params.rescale = {DrawRescale(random, 9, 20), DrawRescale(random, 9, 20 + far),
                      DrawRescale(random, 17, 17 + far)};
  } else if (is("_tflite")) {
    params.rescale = {DrawRescale(random, 9, 0), DrawRescale(random, 9, far),
                      DrawRescale(random, is("multiply") ? 17 : 29, 17 + far)};
  } else if (is("_double")) {
    params.operation = static_cast<lutra_binary_operator>(seed % (lutra_binary_pow + 1));
  } else if (is("_float") || is("_accurate")) {
    params.rounding = seed % 2 ? lutra_rounding_quotient : lutra_rounding_reciprocal;
  } else if (is("clamp")) {
    DrawClamp(random, TypeOf(kernel.a_type), &params);
  } else if (is("affine")) {
    DrawAffine(random, &params);
  } else if (is("_keys")) {
    params.keys = RandomKeyFormat(std::min(kernel.a_size, kernel.y_size), seed);
  } else if (is("lut")) {
    for (uint8_t& entry : params.table) entry = static_cast<uint8_t>(random.Next());
  } else {
    params.factor = random.Scale(low, high) * (seed % 2 ? 1.0f : -1.0f);
  }
  return params;
}

}  // namespace

std::vector<KernelCase> RunnableKernels() {
  std::vector<KernelCase> cases;
  for (size_t row = 0; row < lutra_isa_row_count; row++) {
    const lutra_isa_row& isa = lutra_isa_rows[row];
    for (const lutra_kernel* kernel = isa.kernels; kernel->name != nullptr; kernel++)
      cases.push_back({isa.name, kernel, InSlot(lutra_isa_rows[0], kernel->slot)});
    if (std::string(isa.name) == lutra_isa()) break;
  }
  return cases;
}

std::vector<KernelCase> KernelsWith(lutra_signature signature) {
  std::vector<KernelCase> cases;
  for (const KernelCase& each : RunnableKernels()) {
    if (each.kernel->signature == signature) cases.push_back(each);
  }
  return cases;
}

const lutra_kernel& ReferenceKernel(const KernelCase& each) {
  if (std::getenv("LUTRA_IN_BOCHS") == nullptr || each.kernel->y_type != kFp16) return *each.scalar;
  return *InSlot(lutra_isa_rows[1], each.kernel->slot);
}

lutra_key_format RandomKeyFormat(size_t element_size, uint64_t seed) {
  const lutra_datatype types[3][2] = {{kQint8, kQuint8}, {kFp16, kBf16}, {kInt32, kFp32}};
  lutra_keys keys;
  lutra_choose_keys(&keys, types[element_size / 2][seed % 2], seed / 2 % 2 != 0, true);
  return keys.params.keys;
}

KernelInputs RandomKernelInputs(const lutra_kernel& kernel, size_t count, uint64_t seed) {
  Random random(seed);
  KernelInputs inputs = {count, {}, {}, DrawParams(kernel, random, seed)};
  inputs.a = Pack(TypeOf(kernel.a_type), random.Elements(TypeOf(kernel.a_type), count));
  if (kernel.b_size == sizeof(lutra_channel)) {
    inputs.b = DrawChannels(random, count);
  } else if (kernel.b_size != 0) {
    inputs.b = Pack(TypeOf(kernel.b_type), random.Elements(TypeOf(kernel.b_type), count));
  }
  return inputs;
}

KernelInputs CoveringKernelInputs(const lutra_kernel& kernel) {
  const std::vector<Bits> a = CoveringElements(TypeOf(kernel.a_type));
  KernelInputs inputs = RandomKernelInputs(kernel, kernel.b_size != 0 ? 65536 : 0, 0);
  inputs.count = std::max(inputs.count, a.size());
  inputs.a.resize(inputs.count * kernel.a_size);
  for (size_t i = 0; i < inputs.count; i++) {
    StoreBits(TypeOf(kernel.a_type), inputs.a.data(), i, a[i % a.size()]);
    if (kernel.b_size == 1) inputs.b[i] = static_cast<uint8_t>(i / 256);
  }
  return inputs;
}

}  // namespace lutra::test
