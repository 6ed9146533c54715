// Every kernel of every ISA that this CPU runs, against the scalar one, between guard pages.
#include <algorithm>
#include <cmath>
#include <cstring>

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

  // Runs the first `count` elements with every operand against a guard page at that edge.
  void Compare(const KernelInputs& inputs, const std::vector<uint8_t>& expected, size_t count,
               Edge edge, bool is_in_place = false) {
    static const GuardedBuffer a_pages(kCapacity), b_pages(kCapacity), y_pages(kCapacity);
    uint8_t* a = a_pages.At(edge, count * kernel_.a_size);
    uint8_t* b = b_pages.At(edge, count * kernel_.b_size);
    uint8_t* y = is_in_place ? a : y_pages.At(edge, count * kernel_.y_size);
    std::fill_n(y, count * kernel_.y_size, 0xA5);
    std::copy_n(inputs.a.begin(), count * kernel_.a_size, a);
    std::copy_n(inputs.b.begin(), count * kernel_.b_size, b);
    // A prefetch past a guard page must do no harm.
    lutra_rows row = lutra_one_row;
    row.hints = count % 2 ? lutra_prefetches_a | lutra_prefetches_b | lutra_prefetches_y : 0;
    // Only an aligned output is streamed, as all that start at a guard page are.
    if (count % 8 >= 6) row.hints |= lutra_streams_y;
    kernel_.elementwise(count, a, b, y, &inputs.params, &row);
    if (std::equal(y, y + count * kernel_.y_size, expected.begin())) return;
    // Of the NaNs, only those that arithmetic makes may differ.
    ASSERT_TRUE(kernel_.y_size < 8 && std::strstr(kernel_.name, "keys") == nullptr) << count;
    const auto a_type = static_cast<lutra_datatype>(kernel_.a_type);
    const auto y_type = static_cast<lutra_datatype>(kernel_.y_type);
    for (size_t i = 0; i < count; i++) {
      const Bits actual = LoadBits(y_type, y, i), wanted = LoadBits(y_type, expected.data(), i);
      if (SameElement(y_type, actual, wanted)) continue;
      FAIL() << "element " << i << " of " << count << ", "
             << Describe(a_type, LoadBits(a_type, inputs.a.data(), i)) << ", gave "
             << Describe(y_type, actual) << " for " << Describe(y_type, wanted);
    }
  }

  static std::vector<uint8_t> ScalarResult(const KernelInputs& inputs) {
    const lutra_kernel& scalar = ReferenceKernel(GetParam());
    std::vector<uint8_t> y(inputs.count * scalar.y_size);
    scalar.elementwise(inputs.count, inputs.a.data(), inputs.b.data(), y.data(), &inputs.params,
                       &lutra_one_row);
    return y;
  }

  const lutra_kernel& kernel_ = *GetParam().kernel;
};

TEST_P(ElementwiseKernelTest, AtEveryLength) {
  // Past two blocks of the widest ISA.
  const KernelInputs inputs = RandomKernelInputs(kernel_, 270, 1);
  const std::vector<uint8_t> expected = ScalarResult(inputs);
  for (size_t count = 0; count <= inputs.count && !HasFailure(); count++) {
    Compare(inputs, expected, count, count % 4 == 3 ? Edge::kStart : Edge::kEnd);
  }
  Compare(inputs, expected, 3, Edge::kEnd);
  Compare(inputs, expected, 267, Edge::kEnd, kernel_.a_size == kernel_.y_size);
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
  static const GuardedBuffer a_pages(8192), b_pages(8192), y_pages(8192);
  // The kernels that write an ordering's results only ever get one row.
  const size_t count = kernel_.y_size == 8 || std::strstr(kernel_.name, "narrow_keys") ? 1 : 3;
  const auto type = static_cast<lutra_datatype>(kernel_.y_type);
  for (unsigned hints = 0; hints <= (lutra_repeats_a | lutra_repeats_b); hints++) {
    for (const size_t columns : {3, 301}) {
      KernelInputs inputs = RandomKernelInputs(kernel_, count * columns, hints);
      // A unary kernel ignores the request, and so reads all of a.
      const size_t a_kept = hints & lutra_repeats_a && kernel_.b_size != 0 ? 1 : columns;
      const size_t b_kept = hints & lutra_repeats_b ? 1 : columns;
      if (a_kept == 1) RepeatAlongRows(inputs.a, kernel_.a_size, columns);
      if (b_kept == 1) RepeatAlongRows(inputs.b, kernel_.b_size, columns);
      const lutra_rows rows = {count, (a_kept + 1) * kernel_.a_size, (b_kept + 1) * kernel_.b_size,
                               (columns + 1) * kernel_.y_size, hints};
      const auto expected = WithGaps(ScalarResult(inputs), kernel_.y_size, columns, columns);
      uint8_t* y = y_pages.EndingWith(std::vector<uint8_t>(expected.size(), 0xA5));
      kernel_.elementwise(columns,
                          a_pages.EndingWith(WithGaps(inputs.a, kernel_.a_size, columns, a_kept)),
                          b_pages.EndingWith(WithGaps(inputs.b, kernel_.b_size, columns, b_kept)),
                          y, &inputs.params, &rows);
      if (std::equal(expected.begin(), expected.end(), y)) continue;
      ASSERT_TRUE(
          SameElements(type, Unpack(type, {y, y + expected.size()}), Unpack(type, expected)))
          << columns << " columns, hints " << hints;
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

INSTANTIATE_TEST_SUITE_P(All, ElementwiseKernelTest,
                         testing::ValuesIn(KernelsWith(lutra_signature_elementwise)), TestName);

std::vector<KernelCase> VectorKernels() {
  std::vector<KernelCase> cases;
  for (const KernelCase& each : KernelsWith(lutra_signature_elementwise)) {
    if (each.kernel != each.scalar) cases.push_back(each);
  }
  return cases;
}

// There are none on a CPU that only has scalar.
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(VectorKernelTest);
INSTANTIATE_TEST_SUITE_P(All, VectorKernelTest, testing::ValuesIn(VectorKernels()), TestName);

using GatherKernelTest = testing::TestWithParam<KernelCase>;

void CheckGather(const lutra_kernel& kernel, size_t rows, size_t columns, size_t size,
                 size_t row_stride, size_t column_stride) {
  static const GuardedBuffer source_pages(65536), tile_pages(65536);
  const size_t source_size = (rows - 1) * row_stride + (columns - 1) * column_stride + size;
  uint8_t* source = source_pages.At(Edge::kEnd, source_size);
  uint8_t* tile = tile_pages.At(Edge::kEnd, rows * columns * size + lutra_tile_slack);
  for (size_t i = 0; i < source_size; i++)
    source[i] = static_cast<uint8_t>(i * 7 + i / 256 + columns);
  kernel.gather(rows, columns, size, source, row_stride, column_stride, tile);
  for (size_t i = 0; i < rows * columns; i++) {
    if (std::memcmp(tile + i * size,
                    source + i / columns * row_stride + i % columns * column_stride, size) == 0)
      continue;
    FAIL() << "element " << i << " of " << rows << " x " << columns << " of size " << size
           << ", strides " << row_stride << " and " << column_stride;
  }
}

TEST_P(GatherKernelTest, PacksRows) {
  for (const size_t size : {1, 2, 4, 8}) {
    for (const size_t columns : {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 63, 64, 65, 131}) {
      for (const size_t rows : {1, 2, 37}) {
        const lutra_kernel& kernel = *GetParam().kernel;
        CheckGather(kernel, rows, columns, size, (columns + 3) * size, size);
        CheckGather(kernel, rows, columns, size, 0, size);
        for (const size_t row_stride : {size_t{0}, size, 3 * size})
          CheckGather(kernel, rows, columns, size, row_stride, 0);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, GatherKernelTest,
                         testing::ValuesIn(KernelsWith(lutra_signature_gather)), TestName);

using ScatterKernelTest = testing::TestWithParam<KernelCase>;

TEST_P(ScatterKernelTest, LeavesTheGaps) {
  const GuardedBuffer tile_pages(4096), destination_pages(4096);
  for (size_t row_size = 1; row_size < 270; row_size++) {
    const size_t stride = row_size + 2, span = 2 * stride + row_size;
    uint8_t* tile = tile_pages.At(Edge::kEnd, 3 * row_size);
    uint8_t* destination = destination_pages.At(Edge::kEnd, span);
    std::vector<uint8_t> expected(span, 0xA5);
    std::fill_n(destination, span, 0xA5);
    for (size_t i = 0; i < 3 * row_size; i++) {
      tile[i] = expected[i / row_size * stride + i % row_size] = static_cast<uint8_t>(i);
    }
    GetParam().kernel->scatter(3, row_size, tile, destination, stride);
    ASSERT_EQ(std::vector(destination, destination + span), expected) << row_size;
  }
}

INSTANTIATE_TEST_SUITE_P(All, ScatterKernelTest,
                         testing::ValuesIn(KernelsWith(lutra_signature_scatter)), TestName);

using RangeKernelTest = testing::TestWithParam<KernelCase>;

TEST_P(RangeKernelTest, AtEveryLength) {
  const lutra_kernel& kernel = *GetParam().kernel;
  const GuardedBuffer pages(4096);
  const std::vector<uint8_t> input = RandomKernelInputs(kernel, 270, 1).a;
  for (size_t count = 0; count <= 270; count++) {
    // A window that moves, so that the extremes fall in many lanes.
    const auto first =
        input.begin() + static_cast<ptrdiff_t>(count * 7 % (271 - count) * kernel.a_size);
    const uint8_t* x =
        pages.EndingWith({first, first + static_cast<ptrdiff_t>(count * kernel.a_size)});
    lutra_reach actual = {5, 0}, expected = actual;
    kernel.range(count, x, &actual);
    GetParam().scalar->range(count, x, &expected);
    ASSERT_EQ(std::pair(actual.below, actual.above), std::pair(expected.below, expected.above))
        << count;
  }
}

INSTANTIATE_TEST_SUITE_P(All, RangeKernelTest,
                         testing::ValuesIn(KernelsWith(lutra_signature_range)), TestName);

using TransposeKernelTest = testing::TestWithParam<KernelCase>;

void CheckTranspose(const lutra_kernel& kernel, size_t rows, size_t columns, size_t size,
                    lutra_strides from, lutra_strides to) {
  static const GuardedBuffer source_pages(1 << 18), destination_pages(1 << 18);
  const auto offset = [&](lutra_strides strides, size_t i) {
    return (i / columns * strides.row + i % columns * strides.column) * size;
  };
  const size_t source_size = offset(from, rows * columns - 1) + size;
  std::vector<uint8_t> expected(offset(to, rows * columns - 1) + size, 0xA5);
  uint8_t* source = source_pages.At(Edge::kEnd, source_size);
  uint8_t* destination = destination_pages.EndingWith(expected);
  for (size_t i = 0; i < rows * columns; i++) {
    const uint64_t element = (i + 1) * 0x9E3779B97F4A7C15 >> 3;
    std::memcpy(source + offset(from, i), &element, size);
    std::memcpy(&expected[offset(to, i)], &element, size);
  }
  kernel.transpose(rows, columns, size, source, {from.row * size, from.column * size}, destination,
                   {to.row * size, to.column * size});
  ASSERT_EQ(std::memcmp(destination, expected.data(), expected.size()), 0)
      << rows << " x " << columns << " of size " << size;
}

TEST_P(TransposeKernelTest, BetweenAnyLayouts) {
  for (const size_t size : {1, 2, 4, 8}) {
    for (const size_t rows : {1, 3, 6, 16, 37}) {
      for (const size_t columns : {1, 5, 12, 32, 70}) {
        const lutra_kernel& kernel = *GetParam().kernel;
        CheckTranspose(kernel, rows, columns, size, {columns + 1, 1}, {1, rows + 2});
        CheckTranspose(kernel, rows, columns, size, {1, rows}, {columns, 1});
        CheckTranspose(kernel, rows, columns, size, {2, 140}, {3 * columns, 3});
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, TransposeKernelTest,
                         testing::ValuesIn(KernelsWith(lutra_signature_transpose)), TestName);

// A new signature needs a suite of its own, here or in sort_kernel_test.cc.
TEST(Kernels, AreAllInASuite) {
  for (const KernelCase& each : RunnableKernels()) {
    EXPECT_LE(each.kernel->signature, lutra_signature_search) << each.kernel->name;
    EXPECT_NE(each.scalar->name, nullptr) << each.kernel->name;
  }
  EXPECT_STREQ(RunnableKernels().back().isa, lutra_isa());
}

}  // namespace
}  // namespace lutra::test
