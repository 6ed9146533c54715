#include "test/support/kernel_cases.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <set>

#include "test/support/bochs.h"
#include "test/support/inputs.h"

extern "C" {
#include "microkernels/binary/registry.h"
#include "microkernels/convert/registry.h"
#include "microkernels/unary/registry.h"
}

namespace lutra::test {
namespace {

// Small, of any length, or beside a power of two.
uint64_t DrawWide(Random& random) {
  const uint64_t high = random.Next(), any = high << 32 | random.Next();
  const int kind = random.Between(0, 3), shift = random.Between(0, 63);
  const uint64_t magnitude = kind == 0   ? any % 70
                             : kind == 1 ? (uint64_t{1} << shift) + any % 3 - 1
                                         : any >> (kind == 2 ? shift : 0);
  return random.Between(0, 1) ? magnitude : 0 - magnitude;
}

void DrawClamp(Random& random, lutra_datatype type, lutra_kernel_params* params) {
  if (type == lutra_datatype_int64) {
    int64_t wide[] = {static_cast<int64_t>(DrawWide(random)),
                      static_cast<int64_t>(DrawWide(random))};
    std::sort(wide, wide + 2);
    std::memcpy(&params->clamp, wide, sizeof wide);
    return;
  }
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
  std::sort(params->affine.multipliers, params->affine.multipliers + 2);
  if (random.Between(0, 1)) params->affine.min = 0, params->affine.max = 255;
}

void DrawLinear(Random& random, lutra_kernel_params* params) {
  params->linear = {
      {random.Between(0, lutra_most_weight), lutra_most_weight >> random.Between(0, 3)},
      0,
      random.Between(19, 21)};
  for (const int32_t weight : params->linear.weights)
    params->linear.bias += (weight * random.Between(-127, 128)) & ~127;
}

// Its left shift is the largest that cannot overflow an operand of that many bits.
lutra_rescale DrawRescale(Random& random, int operand_bits, int right_shift) {
  return {random.Between(1 << 30, INT32_MAX - 1), 31 - operand_bits,
          std::min(31, right_shift + random.Between(0, 3))};
}

// Of either sign, and a fifth of them 1, which makes ties.
std::vector<uint8_t> DrawScales(Random& random, size_t count) {
  std::vector<Bits> scales(count);
  for (size_t i = 0; i < count; i++) {
    const float scale = random.Scale(i % 8 ? -4 : -126, i % 8 ? 4 : 127);
    scales[i] = BitsOf(kFp32, i % 5 == 0 ? 1 : i % 3 == 0 ? -scale : scale);
  }
  return Pack(kFp32, scales);
}

bool TakesScales(const lutra_kernel& kernel) {
  return std::strstr(kernel.name, "quantize_") != nullptr && kernel.key.b == kFp32;
}

// A composed kernel calls three others. These are scalar ones, since each has its own test.
void DrawComposed(const lutra_kernel& kernel, lutra_kernel_params* params) {
  const auto convert = [](uint8_t input, uint8_t output) {
    return find_convert_kernel(0, {lutra_convert_per_tensor, 0, input, 0, 0, output});
  };
  if (kernel.key.b == lutra_datatype_invalid) {
    // Its key gives only the sizes. Any bits are valid in these datatypes.
    const auto as_code = [](uint8_t type) {
      return OperandSize(type) == 1 ? kQuint8 : OperandSize(type) == 2 ? kQint16 : kInt32;
    };
    params->composed = {convert(as_code(kernel.key.a), kFp32),
                        find_unary_kernel(0, {lutra_unary_negate, 0, kFp32, 0, 0, kFp32}),
                        convert(kFp32, as_code(kernel.key.y)),
                        {}};
    return;
  }
  const bool gives_bool = kernel.key.y == kBool;
  const lutra_kernel_key key =
      gives_bool ? lutra_kernel_key{lutra_binary_less, 0, kFp32, kFp32, 0, kBool}
                 : lutra_kernel_key{lutra_binary_subtract, 0, kFp32, kFp32, 0, kFp32};
  params->composed = {convert(kernel.key.a, kFp32),
                      find_binary_kernel(0, key),
                      gives_bool ? nullptr : convert(kFp32, kernel.key.y),
                      {}};
}

lutra_kernel_params DrawParams(const lutra_kernel& kernel, Random& random, uint64_t seed) {
  const int low = seed < 12   ? -7
                  : seed < 18 ? -36
                              : -126,
            high = seed < 12   ? -2
                   : seed < 18 ? 33
                               : 127;
  lutra_kernel_params params = {};
  params.a = random.Quantization(DrawnAs(kernel.key.a), low, high);
  params.b = random.Quantization(DrawnAs(kernel.key.b), low, high);
  params.y = random.Quantization(DrawnAs(kernel.key.y), low, high);
  if (seed % 6 == 2) params.a.scale = params.y.scale = 1;
  if (TakesScales(kernel)) params.y.zero_point = 0;
  if (const lutra_datatype type = DrawnAs(kernel.key.y); IsSmallFloat(type)) {
    params.y.quant_max = static_cast<int32_t>(BitsOf(type, INFINITY) + (type != kE2m1 && seed % 2));
  }

  const int far = seed % 6 == 5 ? 31 : 0;
  const float factor = random.Scale(low, high) * (seed % 2 ? 1.0f : -1.0f);
  switch (static_cast<lutra_reads>(kernel.reads)) {
    case lutra_reads_nothing:
      break;
    case lutra_reads_factor:
      params.factor = factor;
      break;
    case lutra_reads_margin:
      params.margin = factor;
      break;
    case lutra_reads_product_factor:
      for (float& each : params.product_factor)
        each = random.Scale(seed % 2 ? -10 : -30, seed % 2 ? -5 : 9);
      break;
    case lutra_reads_linear:
      DrawLinear(random, &params);
      break;
    case lutra_reads_tvm_rescale:
      params.rescale = {DrawRescale(random, 9, 20), DrawRescale(random, 9, 20 + far),
                        DrawRescale(random, 17, 17 + far)};
      break;
    case lutra_reads_tflite_sum_rescale:
      params.rescale = {DrawRescale(random, 9, 0), DrawRescale(random, 9, far),
                        DrawRescale(random, 29, 17 + far)};
      break;
    case lutra_reads_tflite_product_rescale:
      params.rescale.y = DrawRescale(random, 17, 17 + far);
      break;
    case lutra_reads_real:
      params.real = {[](double a, double b) { return a / b; }, seed % 2 != 0};
      break;
    case lutra_reads_rounding:
      params.rounding = static_cast<lutra_rounding>((seed + 1) % 4);
      break;
    case lutra_reads_clamp:
      DrawClamp(random, DrawnAs(kernel.key.a), &params);
      break;
    case lutra_reads_affine:
      DrawAffine(random, &params);
      break;
    case lutra_reads_composed:
      DrawComposed(kernel, &params);
      break;
    case lutra_reads_constant:
      params.constant = DrawWide(random);
      break;
    case lutra_reads_keys:
      params.keys =
          RandomKeyFormat(std::min(OperandSize(kernel.key.a), OperandSize(kernel.key.y)), seed);
      break;
    case lutra_reads_table:
      for (uint8_t& entry : params.table) entry = static_cast<uint8_t>(random.Next());
  }
  return params;
}

lutra_datatype StoredAs(uint8_t type) {
  return type == lutra_datatype_fp4_bytes ? kQuint8 : DrawnAs(type);
}

std::vector<uint8_t> DrawOperand(uint8_t type, Random& random, size_t count) {
  if (type == lutra_datatype_invalid) return {};

  if (OperandSize(type) != 8) return Pack(StoredAs(type), random.Elements(DrawnAs(type), count));
  std::vector<uint8_t> bytes(8 * count);
  for (size_t i = 0; i < count; i++) {
    const uint64_t element = DrawWide(random);
    std::memcpy(&bytes[8 * i], &element, 8);
  }
  return bytes;
}

template <typename Test>
std::vector<KernelCase> KernelsWhere(Test passes) {
  static const std::vector<KernelCase> all = RunnableKernels();
  std::vector<KernelCase> cases;
  std::copy_if(all.begin(), all.end(), std::back_inserter(cases), passes);
  return cases;
}

}  // namespace

std::vector<KernelCase> RunnableKernels() {
  std::vector<KernelCase> cases;
  std::set<const lutra_kernel*> seen;
  for (const lutra_isa_id isa : RunnableIsas()) {
    for (const lutra_registry* const* each = lutra_all_registries; *each != nullptr; each++) {
      for (size_t row = 0; row < (*each)->count; row++) {
        const lutra_kernel* kernel = best_version((*each)->rows[row], lutra_isas[isa].needs);
        if (seen.insert(kernel).second)
          cases.push_back({isa, (*each)->name, kernel, best_version((*each)->rows[row], 0)});
      }
    }
  }
  return cases;
}

std::vector<KernelCase> MapKernels() {
  return KernelsWhere([](const KernelCase& each) { return each.kernel->reads != 0; });
}

std::vector<KernelCase> KernelsOf(const std::string& family, int operation) {
  return KernelsWhere([&](const KernelCase& each) {
    return each.family == family && each.kernel->key.operation == operation;
  });
}

const lutra_kernel& ReferenceKernel(const KernelCase& each) {
  if (!IsInBochs() || each.kernel->key.y != kFp16) return *each.scalar;
  const std::vector<KernelCase> twins = KernelsWhere([&](const KernelCase& other) {
    return other.scalar == each.scalar && other.isa <= lutra_isa_avx2;
  });
  return *twins.back().kernel;
}

lutra_datatype DrawnAs(uint8_t type) {
  if (type == lutra_datatype_bits8) return kQuint8;
  if (type == lutra_datatype_bits16) return kBf16;
  if (type == lutra_datatype_bits32) return kInt32;
  if (type == lutra_datatype_fp4_bytes) return kE2m1;
  return type == lutra_datatype_bits64 ? lutra_datatype_int64 : static_cast<lutra_datatype>(type);
}

size_t OperandSize(uint8_t type) { return lutra_datatype_size(DrawnAs(type)); }

lutra_key_format RandomKeyFormat(size_t element_size, uint64_t seed) {
  const lutra_datatype types[3][2] = {{kQint8, kQuint8}, {kFp16, kBf16}, {kInt32, kFp32}};
  return lutra_key_format_of(types[element_size / 2][seed % 2], seed / 2 % 2 != 0);
}

KernelInputs RandomKernelInputs(const lutra_kernel& kernel, size_t count, uint64_t seed) {
  Random random(seed);
  KernelInputs inputs = {count, {}, {}};
  if (kernel.reads != 0) inputs.params = DrawParams(kernel, random, seed);
  for (size_t i = 0; i < inputs.operands.size(); i++)
    inputs.operands[i] = DrawOperand(InputTypes(kernel)[i], random, count);
  if (TakesScales(kernel)) inputs.operands[1] = DrawScales(random, count);
  return inputs;
}

KernelInputs CoveringKernelInputs(const lutra_kernel& kernel) {
  if (OperandSize(kernel.key.a) == 8) return RandomKernelInputs(kernel, 8192, 0);
  const lutra_datatype type = DrawnAs(kernel.key.a);
  const std::vector<Bits> a = CoveringElements(type);
  KernelInputs inputs =
      RandomKernelInputs(kernel, kernel.key.b != lutra_datatype_invalid ? 65536 : 0, 0);
  inputs.count = std::max(inputs.count, a.size());
  inputs.operands[0].resize(inputs.count * SizeOf(type));
  for (size_t i = 0; i < inputs.count; i++) {
    StoreBits(StoredAs(kernel.key.a), inputs.operands[0].data(), i, a[i % a.size()]);
    if (OperandSize(kernel.key.b) == 1) inputs.operands[1][i] = static_cast<uint8_t>(i / 256);
  }
  return inputs;
}

}  // namespace lutra::test
