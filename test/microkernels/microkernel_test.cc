// Every map kernel of every ISA that this CPU runs, against the scalar one, between guard pages.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>
#include <sstream>

#include "test/support/guarded_buffer.h"
#include "test/support/inputs.h"
#include "test/support/kernel_cases.h"
#include "test/support/runners.h"

namespace lutra::test {
namespace {

using Edge = GuardedBuffer::Edge;

class ElementwiseKernelTest : public testing::TestWithParam<KernelCase> {
 protected:
  static constexpr size_t kCapacity = size_t{65536} * 8;

  // One for each input, and one for the output.
  static const GuardedBuffer& Pages(size_t operand) {
    static const GuardedBuffer pages[] = {GuardedBuffer(kCapacity), GuardedBuffer(kCapacity),
                                          GuardedBuffer(kCapacity), GuardedBuffer(kCapacity)};
    return pages[operand];
  }

  // Runs the first `count` elements with every operand against a guard page at that edge.
  void Compare(const KernelInputs& inputs, const std::vector<uint8_t>& expected, size_t count,
               Edge edge, bool is_in_place = false) {
    uint8_t* x[lutra_most_kernel_inputs];
    uint8_t* y = Pages(is_in_place ? 0 : lutra_most_kernel_inputs).At(edge, count * y_size_);
    std::fill_n(y, count * y_size_, 0xA5);
    for (size_t i = 0; i < lutra_most_kernel_inputs; i++) {
      x[i] = Pages(i).At(edge, count * InputSize(i));
      std::copy_n(inputs.operands[i].begin(), count * InputSize(i), x[i]);
    }
    // A prefetch past a guard page must do no harm.
    lutra_rows row = lutra_one_row;
    row.hints = count % 2 ? lutra_prefetches_a | lutra_prefetches_b | lutra_prefetches_c |
                                lutra_prefetches_y
                          : 0;
    // Only an aligned output is streamed, as all that start at a guard page are.
    if (count % 8 >= 6) row.hints |= lutra_streams_y;
    map_function (&kernel_)(count, x[0], x[1], x[2], y, &inputs.params, &row);
    ExpectSame(y, expected.data(), count);
  }

  void ExpectSame(const uint8_t* actual, const uint8_t* expected, size_t count) const {
    if (std::equal(actual, actual + count * y_size_, expected)) return;
    const auto type = static_cast<lutra_datatype>(kernel_.key.y);
    for (size_t i = 0; i < count; i++) {
      uint64_t got = 0, wanted = 0;
      std::memcpy(&got, actual + i * y_size_, y_size_);
      std::memcpy(&wanted, expected + i * y_size_, y_size_);
      // Of the NaNs, only those that arithmetic makes may differ.
      if (got == wanted ||
          (IsFloat(type) && SameElement(type, static_cast<Bits>(got), static_cast<Bits>(wanted))))
        continue;
      FAIL() << "element " << i << " of " << count << " is 0x" << std::hex << got << ", not 0x"
             << wanted;
    }
  }

  [[nodiscard]] std::vector<uint8_t> ScalarResult(const KernelInputs& inputs) const {
    std::vector<uint8_t> y(inputs.count * y_size_);
    const auto& [a, b, c] = inputs.operands;
    map_function (&scalar_)(inputs.count, a.data(), b.data(), c.data(), y.data(), &inputs.params,
                            &lutra_one_row);
    return y;
  }

  [[nodiscard]] size_t InputSize(size_t input) const {
    return OperandSize(InputTypes(kernel_)[input]);
  }

  const lutra_kernel &kernel_ = *GetParam().kernel, &scalar_ = ReferenceKernel(GetParam());
  const size_t y_size_ = OperandSize(kernel_.key.y);
};

TEST_P(ElementwiseKernelTest, AtEveryLength) {
  // Past two blocks of the widest ISA.
  const KernelInputs inputs = RandomKernelInputs(kernel_, 270, 1);
  const std::vector<uint8_t> expected = ScalarResult(inputs);
  for (size_t count = 0; count <= inputs.count && !HasFailure(); count++) {
    Compare(inputs, expected, count, count % 4 == 3 ? Edge::kStart : Edge::kEnd);
  }
  Compare(inputs, expected, 3, Edge::kEnd);
  Compare(inputs, expected, 267, Edge::kEnd, InputSize(0) == y_size_);
}

// The first `kept` elements of each row, with a gap of one element between the rows.
std::vector<uint8_t> WithGaps(const std::vector<uint8_t>& dense, size_t size, size_t columns,
                              size_t kept) {
  std::vector<uint8_t> spread;
  for (const uint8_t* row = dense.data(); row != dense.data() + dense.size();
       row += columns * size) {
    spread.insert(spread.end(), spread.empty() ? 0 : size, 0xA5);
    spread.insert(spread.end(), row, row + kept * size);
  }
  return spread;
}

void RepeatAlongRows(std::vector<uint8_t>& operand, size_t size, size_t columns) {
  for (size_t i = 0; i < operand.size(); i++) {
    if (i / size % columns != 0) operand[i] = operand[i - size];
  }
}

TEST_P(ElementwiseKernelTest, OnRowsWhoseOperandsMayRepeat) {
  constexpr size_t kRows = 3;
  const unsigned most_hints =
      InputSize(2) != 0 ? 2 * lutra_repeats_c - 1 : lutra_repeats_a | lutra_repeats_b;
  for (unsigned hints = 0; hints <= most_hints; hints++) {
    for (const size_t columns : {3, 301}) {
      SCOPED_TRACE(testing::Message() << columns << " columns, hints " << hints);
      KernelInputs inputs = RandomKernelInputs(kernel_, kRows * columns, hints);
      const uint8_t* x[lutra_most_kernel_inputs];
      size_t strides[lutra_most_kernel_inputs];
      for (size_t i = 0; i < lutra_most_kernel_inputs; i++) {
        // A kernel of one input ignores the request, and so reads all of it.
        const size_t kept = hints & lutra_repeats_a << i && InputSize(1) != 0 ? 1 : columns;
        if (kept == 1) RepeatAlongRows(inputs.operands[i], InputSize(i), columns);
        x[i] = Pages(i).EndingWith(WithGaps(inputs.operands[i], InputSize(i), columns, kept));
        strides[i] = (kept + 1) * InputSize(i);
      }
      const lutra_rows rows = {kRows, strides[0], strides[1], strides[2], (columns + 1) * y_size_,
                               hints};
      const auto expected = WithGaps(ScalarResult(inputs), y_size_, columns, columns);
      uint8_t* y =
          Pages(lutra_most_kernel_inputs).EndingWith(std::vector<uint8_t>(expected.size(), 0xA5));
      map_function (&kernel_)(columns, x[0], x[1], x[2], y, &inputs.params, &rows);
      ExpectSame(y, expected.data(), expected.size() / y_size_);
    }
  }
}

// Comparing scalar with itself tells nothing more than its guard pages did.
class VectorKernelTest : public ElementwiseKernelTest {};

TEST_P(VectorKernelTest, WithManyParameters) {
  for (uint64_t seed = 0; seed < 24 && !HasFailure(); seed++) {
    const KernelInputs inputs = RandomKernelInputs(kernel_, 384, seed);
    Compare(inputs, ScalarResult(inputs), inputs.count, Edge::kEnd);
  }
}

TEST_P(VectorKernelTest, OnCoveringInputs) {
  const KernelInputs inputs = CoveringKernelInputs(kernel_);
  Compare(inputs, ScalarResult(inputs), inputs.count, Edge::kEnd);
}

INSTANTIATE_TEST_SUITE_P(All, ElementwiseKernelTest, testing::ValuesIn(MapKernels()), TestName);

std::vector<KernelCase> VectorKernels() {
  std::vector<KernelCase> cases;
  for (const KernelCase& each : MapKernels()) {
    if (each.kernel != each.scalar) cases.push_back(each);
  }
  return cases;
}

// There are none on a CPU that only has scalar.
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(VectorKernelTest);
INSTANTIATE_TEST_SUITE_P(All, VectorKernelTest, testing::ValuesIn(VectorKernels()), TestName);

TEST(Kernels, AreThoseOfTheIsaUnderTest) {
  const char* best = nullptr;
  for (const KernelCase& each : RunnableKernels())
    if (lutra_isas[each.isa].is_public) best = lutra_isas[each.isa].name;
  EXPECT_STREQ(best, lutra_isa());
}

// lutra_isa() does not name an extension, so a run that is meant to test some lists them.
TEST(Kernels, IncludeThoseOfTheExpectedExtensions) {
  const char* expected = std::getenv("LUTRA_EXPECTED_EXTENSIONS");
  std::set<std::string> isas;
  for (const KernelCase& each : RunnableKernels()) isas.insert(lutra_isas[each.isa].name);
  std::istringstream names(std::string("scalar ") + (expected != nullptr ? expected : ""));
  for (std::string name; names >> name;) EXPECT_EQ(isas.count(name), 1u) << name;
}

}  // namespace
}  // namespace lutra::test
