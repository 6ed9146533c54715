// Prints the ISA, and then a digest of every operator's output on fixed inputs. The digests must be
// the same on every target.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "test/support/fused_reference.h"
#include "test/support/quantized_reference.h"

namespace lutra::test {
namespace {

constexpr size_t kElements = 1500;

void Check(lutra_status status) {
  if (status == lutra_status_success) return;
  (void)std::fprintf(stderr, "%s\n", lutra_last_error());
  std::exit(1);
}

// FNV-1a over the elements, with every NaN counted as the same.
void Print(const std::string& name, uint32_t flags, lutra_datatype type,
           const std::vector<Bits>& output) {
  uint64_t hash = 0xCBF29CE484222325;
  for (size_t i = 0; i < kElements; i++) {
    const Bits bits = LoadBits(type, output.data(), i);
    hash = (hash ^ (std::isnan(ValueOf(type, bits)) ? ~0u : bits)) * 0x100000001B3;
  }
  std::printf("%016llx %s %s\n", static_cast<unsigned long long>(hash), name.c_str(),
              ArithmeticName(flags));
}

// One tensor of each datatype.
std::vector<std::vector<uint8_t>> Inputs(uint64_t seed) {
  std::vector<std::vector<uint8_t>> inputs(kQuint8 + 1);
  for (const lutra_datatype type : kElementTypes)
    inputs[type] = Pack(type, Random(seed).Elements(type, kElements));
  return inputs;
}

void DigestUnaries() {
  const auto inputs = Inputs(1);
  std::vector<Bits> output(kElements);
  for (const Unary& unary : SupportedUnaries()) {
    for (const uint32_t flags : kArithmetics) {
      if (flags != 0 && !HasFrameworkArithmetic(unary)) continue;
      Check(lutra_run_unary_elementwise_nc(unary.type, unary.input, unary.output, &unary.params,
                                           &unary.input_quantization, &unary.output_quantization,
                                           flags, 1, kElements, kElements, kElements, nullptr,
                                           inputs[unary.input].data(), output.data()));
      Print(NameOf(unary), flags, unary.output, output);
    }
  }
}

void DigestBinaries() {
  const auto a = Inputs(1), b = Inputs(2);
  const size_t shape[] = {kElements / 3, 3};
  std::vector<Bits> output(kElements);
  for (Binary binary : SupportedBinaries()) {
    // The scales of a model, and ones so far apart that each takes another kernel.
    for (const float factor : {1.0f, 300.0f, 1e20f}) {
      binary.a.scale *= factor;
      Check(lutra_run_binary_elementwise_nd(binary.type, binary.datatype, &binary.a, &binary.b,
                                            &binary.output, binary.flags, 2, shape, 2, shape,
                                            a[binary.datatype].data(), b[binary.datatype].data(),
                                            output.data(), nullptr));
      Print(NameOf(binary), binary.flags, binary.datatype, output);
      if (!IsCode(binary.datatype)) break;
    }
  }
}

// Dynamic quantization of each row, and back.
void DigestPerChannel() {
  const auto inputs = Inputs(3);
  const size_t shape[] = {kElements / 5, 5};
  std::vector<lutra_quantization_params> rows(shape[0]);
  std::vector<Bits> codes(kElements), output(kElements);
  for (const lutra_datatype type : {kFp32, kFp16, kBf16}) {
    for (const uint32_t flags : kArithmetics) {
      const lutra_datatype quantized = flags & (kTvm | kOnnx) ? kQint8 : kQuint8;
      Check(lutra_run_choose_quantization_nc(
          type, quantized, flags == kTvm ? lutra_scheme_symmetric : lutra_scheme_asymmetric, 0, 0,
          lutra_granularity_per_row, 0, shape[0], 5, 5, nullptr, inputs[type].data(), rows.data()));
      Check(lutra_run_convert_per_channel_nd(type, quantized, shape[0], rows.data(), flags, 2,
                                             shape, 0, inputs[type].data(), codes.data(), nullptr));
      Check(lutra_run_convert_per_channel_nd(quantized, type, shape[0], rows.data(), flags, 2,
                                             shape, 0, codes.data(), output.data(), nullptr));
      Print(std::string("per_channel_quantize_") + lutra_datatype_name(type), flags, quantized,
            codes);
      Print(std::string("per_channel_dequantize_") + lutra_datatype_name(type), flags, type,
            output);
    }
  }
}

void DigestOrdering() {
  const auto inputs = Inputs(4);
  const size_t shape[] = {kElements};
  std::vector<Bits> values(kElements), indices(kElements), output(kElements);
  for (const lutra_datatype type : kElementTypes) {
    // A NaN's bits count here, so the outputs are read as integers.
    const auto print = [&](const char* name, const std::vector<Bits>& result) {
      Print(std::string(name) + "_" + lutra_datatype_name(type), 0, kInt32, result);
    };
    const void* x = inputs[type].data();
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

void DigestFused() {
  const auto tensors = Inputs(5);
  for (uint64_t seed = 0; seed < 40; seed++) {
    Random random(seed);
    const Graph graph = RandomGraph(random);
    const size_t shape[] = {kElements / 30, 30}, transposed[] = {1, kElements / 30};
    std::vector<lutra_layout> layouts;
    std::vector<const void*> inputs;
    for (const lutra_fused_input& input : graph.inputs) {
      layouts.push_back({2, shape, inputs.size() % 2 ? transposed : nullptr});
      inputs.push_back(tensors[input.datatype].data());
    }
    std::vector<Bits> output(kElements);
    void* outputs[] = {output.data()};
    Check(lutra_run_fused_elementwise_nd(inputs.size(), graph.inputs.data(), graph.steps.size(),
                                         graph.steps.data(), 1, graph.outputs.data(), 0,
                                         layouts.data(), nullptr, inputs.data(), outputs, nullptr));
    // tools/test knows by the name which digests pass through fp16.
    const bool has_fp16 =
        std::any_of(graph.steps.begin(), graph.steps.end(),
                    [](const lutra_fused_step& step) { return step.datatype == kFp16; });
    Print("fused_" + std::to_string(seed) + (has_fp16 ? "_fp16" : ""), 0,
          graph.ValueAt(graph.outputs[0]).datatype, output);
  }
}

}  // namespace
}  // namespace lutra::test

int main() {
  std::printf("%s\n", lutra_isa());
  lutra::test::DigestUnaries();
  lutra::test::DigestBinaries();
  lutra::test::DigestPerChannel();
  lutra::test::DigestOrdering();
  lutra::test::DigestFused();
  return 0;
}
