#include "bench/cells.h"

#include "bench/words.h"
#include "test/support/inputs.h"

namespace lutra::bench {
namespace {

std::string CountWrongAnswers(const Library& library, const Unary& unary) {
  const std::vector<test::Bits> elements = test::CoveringElements(unary.input);
  std::vector<uint8_t> input = test::Pack(unary.input, elements);
  input.resize(input.size() + 128);
  std::vector<uint32_t> output(elements.size());
  const size_t count = elements.size();
  library.Prepare(unary, {1, count, count}, {input.data(), nullptr, output.data()},
                  nullptr)(nullptr);
  size_t wrong = 0;
  for (size_t i = 0; i < count; i++) {
    wrong += !Judge(unary, elements[i], test::LoadBits(unary.output, output.data(), i)).is_right;
  }
  return "peer misses Lutra's bounds on " + std::to_string(wrong) + " of " + std::to_string(count) +
         " inputs";
}

void Fill(Arena& arena, const Binary& binary) {
  const bool is_whole = binary.datatype == test::kInt32;
  const double high = is_whole ? 1000 : 5;
  arena.FillA(binary.datatype, binary.type == lutra_binary_pow && !is_whole ? 0.01 : -high, high);
  // Divisors, exponents and shift counts as models have them.
  const bool needs_positive = IsAmong(lutra_binary_operator_name(binary.type),
                                      "divide floor_divide modulus remainder pow shift_left "
                                      "shift_right_logical shift_right_arithmetic");
  arena.FillB(binary.datatype, needs_positive ? 1 : -high, needs_positive ? 9 : high);
}

std::string GroupOf(lutra_datatype type) {
  return test::IsCode(type) ? "8-bit" : lutra_datatype_name(type);
}

}  // namespace

// Changing signedness makes no difference to a table, so that is left to convert.
std::vector<Unary> Unaries(const Options& options) {
  std::vector<Unary> unaries;
  for (Unary unary : test::SupportedUnaries()) {
    if (unary.input == test::kBool || unary.output == test::kBool) continue;
    // A model's clamp keeps its quantization, and XNNPACK vectorizes only that form.
    if (unary.type == lutra_unary_clamp) unary.output_quantization = unary.input_quantization;
    if ((unary.input == unary.output || unary.type == lutra_unary_convert) &&
        options.Wants(NameOf(unary))) {
      unaries.push_back(unary);
    }
  }
  return unaries;
}

std::vector<Binary> Binaries(const Options& options) {
  std::vector<Binary> binaries;
  for (const Binary& binary : test::SupportedBinaries()) {
    if (OutputType(binary) != test::kBool && options.Wants(NameOf(binary)))
      binaries.push_back(binary);
  }
  return binaries;
}

Cell UnaryCell(const Unary& unary, Rows rows, Arena& arena) {
  const bool needs_positive = IsAmong(lutra_unary_operator_name(unary.type),
                                      "log log1p square_root reciprocal_square_root");
  const double high = unary.input == test::kInt32 ? 100 : 5;
  arena.FillA(unary.input, needs_positive ? 0.01 : -high, high);
  const size_t elements = rows.batch_size * rows.channels;
  const Tensors tensors = arena.Get();
  return {NameOf(unary),
          unary.type == lutra_unary_convert ? "convert" : "unary " + GroupOf(unary.input),
          LutraKernel(unary),
          elements,
          {test::SizeOf(unary.input), 0, test::SizeOf(unary.output)},
          tensors,
          [=](const Library& library, pthreadpool_t pool) {
            return library.Prepare(unary, rows, tensors, pool);
          },
          [=](const Library& library) { return CountWrongAnswers(library, unary); },
          [=](const Library& library) { return library.Vectorizes(unary); }};
}

Cell BinaryCell(const Binary& binary, const Shape& a, const Shape& b, Arena& arena) {
  Fill(arena, binary);
  const size_t size = test::SizeOf(binary.datatype);
  const Tensors tensors = arena.Get();
  return {NameOf(binary),
          "binary " + GroupOf(binary.datatype),
          LutraKernel(binary),
          test::Count(a),
          {size, a == b ? size : 0, size},
          tensors,
          [=](const Library& library, pthreadpool_t pool) {
            return library.Prepare(binary, a, b, tensors, pool);
          },
          nullptr,
          [=](const Library& library) { return library.Vectorizes(binary); }};
}

}  // namespace lutra::bench
