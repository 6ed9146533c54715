// The kernels that move tiles and find ranges, on every ISA that this CPU runs, between guard
// pages.
#include <algorithm>
#include <cstring>

#include "microkernels/range/kernels.h"
#include "microkernels/tile/kernels.h"
#include "test/support/guarded_buffer.h"
#include "test/support/kernel_cases.h"
#include "test/support/runners.h"

namespace lutra::test {
namespace {

using Edge = GuardedBuffer::Edge;

// `gather` must pack the elements that are at those offsets in each row. All of these count bytes.
void CheckPacking(size_t rows, size_t size, size_t row_stride, const std::vector<size_t>& offsets,
                  const std::function<void(const uint8_t* source, uint8_t* tile)>& gather) {
  static const GuardedBuffer source_pages(65536), tile_pages(65536);
  const size_t columns = offsets.size();
  const size_t source_size =
      (rows - 1) * row_stride + *std::max_element(offsets.begin(), offsets.end()) + size;
  uint8_t* source = source_pages.At(Edge::kEnd, source_size);
  uint8_t* tile = tile_pages.At(Edge::kEnd, rows * columns * size + lutra_tile_slack);
  for (size_t i = 0; i < source_size; i++)
    source[i] = static_cast<uint8_t>(i * 7 + i / 256 + columns);
  gather(source, tile);
  for (size_t i = 0; i < rows * columns; i++) {
    const uint8_t* expected = source + i / columns * row_stride + offsets[i % columns];
    if (std::memcmp(tile + i * size, expected, size) == 0) continue;
    FAIL() << "element " << i << " of " << rows << " x " << columns << " of size " << size
           << ", with rows " << row_stride << " apart";
  }
}

using GatherKernelTest = testing::TestWithParam<KernelCase>;

void CheckGather(const KernelCase& kernel, size_t rows, size_t columns, size_t size,
                 size_t row_stride, size_t column_stride) {
  CheckPacking(rows, size, row_stride, View{{columns}, {column_stride}}.Offsets({columns}),
               [&](const uint8_t* source, uint8_t* tile) {
                 kernel.As<lutra_gather_fn>()(rows, columns, size, source, row_stride,
                                              column_stride, tile);
               });
}

TEST_P(GatherKernelTest, PacksRows) {
  for (const size_t size : {1, 2, 4, 8}) {
    for (const size_t columns : {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 63, 64, 65, 131}) {
      for (const size_t rows : {1, 2, 37}) {
        const KernelCase& kernel = GetParam();
        CheckGather(kernel, rows, columns, size, (columns + 3) * size, size);
        CheckGather(kernel, rows, columns, size, 0, size);
        for (const size_t row_stride : {size_t{0}, size, 3 * size})
          CheckGather(kernel, rows, columns, size, row_stride, 0);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, GatherKernelTest,
                         testing::ValuesIn(KernelsOf("tile", lutra_tile_gather)), TestName);

using GatherListedKernelTest = testing::TestWithParam<KernelCase>;

// The offsets and the stride count elements.
void CheckListed(const KernelCase& kernel, size_t rows, size_t size, size_t row_stride,
                 std::vector<size_t> offsets) {
  for (size_t& offset : offsets) offset *= size;
  CheckPacking(rows, size, row_stride * size, offsets, [&](const uint8_t* source, uint8_t* tile) {
    kernel.As<lutra_gather_listed_fn>()(rows, offsets.size(), size, source, row_stride * size,
                                        offsets.data(), tile);
  });
}

TEST_P(GatherListedKernelTest, PacksRows) {
  std::vector<size_t> long_row(100);
  for (size_t i = 0; i < long_row.size(); i++) long_row[i] = i / 3 % 2;
  for (const size_t size : {1, 2, 4, 8}) {
    for (const size_t rows : {1, 2, 9, 41}) {
      CheckListed(GetParam(), rows, size, 2, {0, 1, 0, 1});
      CheckListed(GetParam(), rows, size, 3, {0, 1, 2, 0, 1, 2, 0, 1, 2});
      CheckListed(GetParam(), rows, size, 9, {0, 3, 6, 1, 4, 7, 2, 5, 8});
      for (const size_t row_stride : {0, 2, 5})
        CheckListed(GetParam(), rows, size, row_stride, long_row);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, GatherListedKernelTest,
                         testing::ValuesIn(KernelsOf("tile", lutra_tile_gather_listed)), TestName);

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
    GetParam().As<lutra_scatter_fn>()(3, row_size, tile, destination, stride);
    ASSERT_EQ(std::vector(destination, destination + span), expected) << row_size;
  }
}

INSTANTIATE_TEST_SUITE_P(All, ScatterKernelTest,
                         testing::ValuesIn(KernelsOf("tile", lutra_tile_scatter)), TestName);

using RangeKernelTest = testing::TestWithParam<KernelCase>;

TEST_P(RangeKernelTest, AtEveryLength) {
  const lutra_kernel& kernel = *GetParam().kernel;
  const GuardedBuffer pages(4096);
  const std::vector<uint8_t> input = RandomKernelInputs(kernel, 270, 1).operands[0];
  const size_t size = OperandSize(kernel.key.a);
  for (size_t count = 0; count <= 270; count++) {
    // A window that moves, so that the extremes fall in many lanes.
    const auto first = input.begin() + static_cast<ptrdiff_t>(count * 7 % (271 - count) * size);
    const uint8_t* x = pages.EndingWith({first, first + static_cast<ptrdiff_t>(count * size)});
    lutra_reach actual = {5, 0}, expected = actual;
    GetParam().As<lutra_range_fn>()(count, x, &actual);
    reinterpret_cast<lutra_range_fn*>(GetParam().scalar->function)(count, x, &expected);
    ASSERT_EQ(std::pair(actual.below, actual.above), std::pair(expected.below, expected.above))
        << count;
  }
}

INSTANTIATE_TEST_SUITE_P(All, RangeKernelTest,
                         testing::ValuesIn(KernelsOf("range", lutra_range_finite)), TestName);

using TransposeKernelTest = testing::TestWithParam<KernelCase>;

void CheckTranspose(const KernelCase& kernel, size_t rows, size_t columns, size_t size,
                    lutra_strides from, lutra_strides to) {
  static const GuardedBuffer source_pages(1 << 20), destination_pages(1 << 20);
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
  kernel.As<lutra_transpose_fn>()(rows, columns, size, source,
                                  {from.row * size, from.column * size}, destination,
                                  {to.row * size, to.column * size});
  ASSERT_EQ(std::memcmp(destination, expected.data(), expected.size()), 0)
      << rows << " x " << columns << " of size " << size;
}

TEST_P(TransposeKernelTest, BetweenAnyLayouts) {
  for (const size_t size : {1, 2, 4, 8}) {
    for (const size_t rows : {1, 3, 6, 16, 37}) {
      for (const size_t columns : {1, 5, 12, 32, 70}) {
        const KernelCase& kernel = GetParam();
        CheckTranspose(kernel, rows, columns, size, {columns + 1, 1}, {1, rows + 2});
        CheckTranspose(kernel, rows, columns, size, {1, rows}, {columns, 1});
        CheckTranspose(kernel, rows, columns, size, {2, 140}, {3 * columns, 3});
      }
    }
  }
}

// Such rows share cache sets, so they are moved in squares of whole cache lines. The odd sizes
// start in the middle of a line.
TEST_P(TransposeKernelTest, WithRowsAPowerOfTwoApart) {
  for (const size_t size : {1, 2, 4, 8}) {
    const size_t line = 64 / size, stride = 1024, long_side = 8 * line + 3;
    for (const auto& [rows, columns] : {std::pair{long_side, line + 1},
                                        {2 * line + 1, long_side},
                                        {3 * line, line},
                                        {3 * line, line - 1}}) {
      CheckTranspose(GetParam(), rows, columns, size, {stride, 1}, {1, 9 * line});
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, TransposeKernelTest,
                         testing::ValuesIn(KernelsOf("tile", lutra_tile_transpose)), TestName);

}  // namespace
}  // namespace lutra::test
