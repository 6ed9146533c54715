#include "bench/cells.h"
#include "bench/suites.h"

namespace lutra::bench {

void UnarySuite(const Options& options) {
  for (const size_t size : options.Sizes({16384})) {
    Arena arena(size);
    for (const size_t threads : options.Threads({1})) {
      Table table(options, "unary and convert, " + std::to_string(size) + " elements", threads);
      for (const Unary& unary : Unaries(options))
        table.Measure(UnaryCell(unary, {1, size, size}, arena));
      table.Summarize();
    }
  }
}

void EagerSuite(const Options& options) {
  constexpr Rows kRows = {1, 100, 100};
  Arena arena(kRows.channels);
  Table table(options, "eager unary and convert, 100 elements", 1);
  for (const Unary& unary : Unaries(options)) {
    Cell cell = UnaryCell(unary, kRows, arena);
    cell.prepare = [&](const Library& library, pthreadpool_t) {
      return library.Eager(unary, kRows, cell.tensors);
    };
    table.Measure(cell);
  }
  table.Summarize();
}

void CreateSuite(const Options& options) {
  Arena arena(1);
  Table table(options, "create and delete, as one element", 1);
  for (const Unary& unary : Unaries(options)) {
    Cell cell = UnaryCell(unary, {1, 1, 1}, arena);
    cell.prepare = [&](const Library& library, pthreadpool_t) { return library.Create(unary); };
    cell.inspect = nullptr;
    table.Measure(cell);
  }
  table.Summarize();
}

void UnalignedSuite(const Options& options) {
  constexpr size_t kElements = 16384;
  Arena arena(kElements, /*is_aligned=*/false);
  Table table(options, "tensors that start off a cache line, 16384 elements", 1);
  for (const Unary& unary : Unaries(options))
    table.Measure(UnaryCell(unary, {1, kElements, kElements}, arena));
  table.Summarize();
}

void StridedSuite(const Options& options) {
  Arena arena(65536);
  Table table(options, "strided rows, 16384 elements", 1);
  for (const size_t channels : {3, 10, 32, 100}) {
    for (const Unary& unary : Unaries(options)) {
      if (unary.type != lutra_unary_clamp && unary.type != lutra_unary_sigmoid) continue;
      Cell cell = UnaryCell(unary, {16384 / channels, channels, channels + 5}, arena);
      cell.group = std::to_string(channels) + " channels";
      cell.name += ", " + cell.group;
      table.Measure(cell);
    }
  }
  table.Summarize();
}

}  // namespace lutra::bench
