// The partitioner, in one dimension and in two.
#include <gtest/gtest.h>

#include <vector>

#include "test/support/fake_pool.h"
#include "test/support/inputs.h"

extern "C" {
#include "src/engine/parallel.h"
}

namespace lutra::test {
namespace {

std::vector<lutra_task> TasksOf(const lutra_partition& partition, pthreadpool_t pool) {
  std::vector<lutra_task> tasks, *log = &tasks;
  const auto note = [](const void* job, const lutra_task* task) {
    (*static_cast<std::vector<lutra_task>* const*>(job))->push_back(*task);
  };
  lutra_run_partition(pool, &partition, note, &log);
  return tasks;
}

// Some have more workers than there are queues.
TEST(Partition, CoversEachElementOnce) {
  Random random(1);
  for (int trial = 0; trial < 300; trial++) {
    const bool is_1d = trial % 3 == 0;
    const size_t rows = random.Between(1, 90), columns = is_1d ? 1 : random.Between(1, 50);
    const size_t row_granule = random.Between(1, 6), column_granule = random.Between(1, 16);
    const size_t workers = random.Between(1, trial % 5 == 0 ? 100 : 6), each = random.Between(1, 8);
    const lutra_partition partition =
        is_1d ? partition_1d(workers, each, rows, row_granule)
              : lutra_partition_2d(workers, each, rows, row_granule, columns, column_granule);
    ASSERT_LE(partition.workers, workers);
    const std::vector<lutra_task> tasks = TasksOf(partition, trial % 2 ? FakePool(3) : nullptr);
    ASSERT_GE(tasks.size(), partition.workers);
    ASSERT_LE(tasks.size(), workers * each);
    std::vector<int> visits(rows * columns);
    for (const lutra_task& task : tasks) {
      ASSERT_LT(task.worker, partition.workers);
      ASSERT_TRUE(task.rows.begin < task.rows.end && task.columns.begin < task.columns.end);
      ASSERT_TRUE(task.rows.begin % row_granule == 0 && task.columns.begin % column_granule == 0);
      for (size_t row = task.rows.begin; row < task.rows.end; row++) {
        for (size_t column = task.columns.begin; column < task.columns.end; column++)
          visits.at(row * columns + column)++;
      }
    }
    ASSERT_EQ(visits, std::vector<int>(rows * columns, 1)) << trial;
  }
}

TEST(Partition, CutsTheLongerSide) {
  using Parts = std::pair<size_t, size_t>;
  const auto parts = [](size_t workers, size_t rows, size_t columns) {
    const lutra_partition partition = lutra_partition_2d(workers, 1, rows, 4, columns, 16);
    return Parts{partition.rows.parts, partition.columns.parts};
  };
  EXPECT_EQ(parts(4, 1, 4096), Parts(1, 4));
  EXPECT_EQ(parts(4, 128, 4096), Parts(1, 4));
  EXPECT_EQ(parts(4, 4096, 16), Parts(4, 1));
  EXPECT_EQ(parts(4, 1024, 1024), Parts(2, 2));
  EXPECT_EQ(parts(7, 1024, 2048), Parts(1, 7));
}

}  // namespace
}  // namespace lutra::test
