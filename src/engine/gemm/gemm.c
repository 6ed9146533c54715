#include "src/engine/gemm/gemm.h"

enum {
  // Whole tiles on every ISA.
  row_granule = 6,
  // Each block reads all its strips again, so it is tall. But its rows should stay in a near cache.
  usual_block_rows = 192,
  least_block_rows = 48,
  most_block_size = 1 << 20,
  // With this many rows for each worker, they share the rows, and each loads its own.
  least_own_rows = 96,
  // Where the rows are few, several strips' sums are finished together.
  usual_sums_size = 16 << 10,
  // Up to this many bytes of weights stay in a near cache, so the tiles prefetch rows instead.
  most_cached_weights = 64 << 10,
  sum_size = 4,
  strip_size = lutra_strip_columns * sum_size,
};

// ---- Planning ----

// A block that also packs or expands its strips is taller.
static size_t most_block_rows(const struct lutra_gemm* gemm) {
  return gemm->strip_scratch_size == 0 ? usual_block_rows : 4 * usual_block_rows;
}

static struct lutra_partition partition_products(const struct lutra_gemm* gemm,
                                                 pthreadpool_t threadpool) {
  // A byte of weights that comes from memory takes about twice as long as a copy in the caches.
  const size_t weight_cost =
      saturating_product(gemm->rows, gemm->cost_of_16) / 16 + 2 * gemm->weight_size;
  const size_t workers = lutra_count_workers(threadpool, gemm->batches * gemm->columns,
                                             saturating_product(gemm->depth + 8, weight_cost));
  const size_t rows = gemm->batches * gemm->rows;
  const bool has_many_batches = gemm->batches >= 4 * workers;
  if (!has_many_batches && rows < workers * least_own_rows)
    return lutra_partition_2d(workers, 4, rows, least_block_rows, gemm->columns,
                              lutra_strip_columns);
  const size_t tasks = has_many_batches ? lutra_usual_tasks_per_worker
                                        : size_min(divide_up(rows / workers, most_block_rows(gemm)),
                                                   lutra_usual_tasks_per_worker);
  struct lutra_partition by_rows =
      partition_1d(workers, tasks, rows, has_many_batches ? gemm->rows : row_granule);
  by_rows.columns = (struct lutra_split){gemm->columns, lutra_strip_columns, 1};
  return by_rows;
}

// Tasks that lie side by side need the same rows, which are then loaded once, beforehand.
static bool shares_rows(const struct lutra_gemm* gemm) {
  return gemm->partition.columns.parts > 1 && gemm->row_size != 0;
}

enum lutra_status lutra_plan_gemm(struct lutra_gemm* gemm, pthreadpool_t threadpool,
                                  size_t* workspace_size) {
  gemm->partition = partition_products(gemm, threadpool);
  gemm->block_rows = size_min(gemm->rows, most_block_rows(gemm));
  if (gemm->row_size > most_block_size / most_block_rows(gemm)) {
    gemm->block_rows =
        size_min(gemm->block_rows, size_max(most_block_size / gemm->row_size, least_block_rows));
  }
  const size_t strips = divide_up(gemm->columns, lutra_strip_columns);
  const size_t one_strip = gemm->block_rows * strip_size;
  gemm->sums_size =
      size_max(one_strip, size_min(usual_sums_size, one_strip * size_min(strips, 64)));
  struct lutra_workspace* layout = &gemm->workspace;
  *layout = (struct lutra_workspace){.workers = gemm->partition.workers};
  if (shares_rows(gemm)) {
    carve(&layout->shared_size, gemm->batches * gemm->rows, gemm->row_size);
  } else {
    carve(&layout->worker_size, gemm->block_rows, gemm->row_size);
  }
  gemm->sums_offset = carve(&layout->worker_size, gemm->sums_size, 1);
  gemm->strip_offset = carve(&layout->worker_size, gemm->strip_scratch_size, 1);
  gemm->finish_offset =
      carve(&layout->worker_size, gemm->sums_size / 2, gemm->needs_finish_scratch);
  return size_workspace(layout, workspace_size);
}

// ---- Running ----

struct run {
  const struct lutra_gemm* gemm;
  const void* job;
  void* workspace;
};

// The rows from `first` up to `end` that belong to one product, as that product numbers them.
static struct lutra_range locate_rows(const struct run* run, size_t first, size_t end,
                                      struct lutra_gemm_matrices* matrices) {
  const size_t rows = run->gemm->rows;
  *matrices = (struct lutra_gemm_matrices){.batch = first < rows ? 0 : first / rows};
  run->gemm->client->locate(run->job, matrices);
  const size_t start = matrices->batch * rows;
  return (struct lutra_range){first - start, size_min(end - start, rows)};
}

static void load_shared_rows(const void* context, size_t first, size_t end) {
  const struct run* run = context;
  const struct lutra_gemm* gemm = run->gemm;
  char* shared = shared_memory(&gemm->workspace, run->workspace);
  while (first < end) {
    struct lutra_gemm_matrices matrices;
    const struct lutra_range rows = locate_rows(run, first, end, &matrices);
    gemm->client->load_rows(run->job, &matrices, rows, shared + first * gemm->row_size);
    first += rows.end - rows.begin;
  }
}

// The first strip takes the next block's rows of `a`, and the others share its output.
static void prefetch_rows(const struct lutra_gemm* gemm, const struct lutra_gemm_matrices* matrices,
                          const struct lutra_gemm_block* block, struct lutra_tiles* tiles) {
  const size_t strip = tiles->first_column / lutra_strip_columns, takes_a = matrices->a_stride > 0;
  size_t size = block->rows_ahead * (size_t)matrices->a_stride;
  if (takes_a && strip == 0) {
    tiles->ahead = matrices->a + block->rows.end * (size_t)matrices->a_stride;
  } else {
    size = block->rows_ahead * matrices->output_stride /
           (divide_up(gemm->columns, lutra_strip_columns) - takes_a);
    tiles->ahead =
        matrices->output + block->rows.end * matrices->output_stride + (strip - takes_a) * size;
  }
  tiles->ahead_size = tiles->ahead_stride = size / lutra_strip_panels;
}

static void sum_block(const struct run* run, const struct lutra_gemm_matrices* matrices,
                      const struct lutra_gemm_block* block, char* memory) {
  const struct lutra_gemm* gemm = run->gemm;
  const size_t columns = block->columns.end - block->columns.begin;
  const size_t strips = divide_up(columns, lutra_strip_columns);
  const size_t chunks =
      gemm->depth <= gemm->chunk_depth ? 1 : divide_up(gemm->depth, gemm->chunk_depth);
  // A row's start is added once.
  static const struct lutra_row_terms no_terms;
  struct lutra_tiles tiles;
  tiles.rows = block->rows.end - block->rows.begin;
  tiles.activation_stride = (ptrdiff_t)block->activation_stride;
  tiles.sum_stride = block->sum_stride;
  tiles.code_stride = block->codes.stride;
  for (size_t outer = 0; outer < (gemm->goes_across ? chunks : strips); outer++) {
    for (size_t inner = 0; inner < (gemm->goes_across ? strips : chunks); inner++) {
      const size_t chunk = gemm->goes_across ? outer : inner;
      const size_t column = (gemm->goes_across ? inner : outer) * lutra_strip_columns;
      tiles.activations = block->activations + chunk * gemm->chunk_size;
      tiles.sums = block->sums + column * sum_size;
      tiles.resumes = chunk != 0;
      tiles.finishing = block->is_finished && chunk == chunks - 1 ? matrices->finishing : NULL;
      tiles.row_terms = chunk == 0 ? block->row_terms.data : (const char*)&no_terms;
      tiles.row_terms_stride = chunk == 0 ? block->row_terms.stride : 0;
      tiles.codes = gemm->gives_codes ? block->codes.data + column : NULL;
      tiles.columns = columns - column;
      tiles.first_column = block->columns.begin + column;
      tiles.strip.panels =
          size_min(divide_up(columns - column, lutra_panel_columns), lutra_strip_panels);
      tiles.strip.first_k = chunk * gemm->chunk_depth;
      tiles.strip.depth = size_min(gemm->depth - tiles.strip.first_k, gemm->chunk_depth);
      lutra_tiles_fn* multiply =
          gemm->client->load_strip(run->job, matrices, &tiles, memory + gemm->strip_offset);
      if (block->rows_ahead != 0 && chunk == 0) prefetch_rows(gemm, matrices, block, &tiles);
      multiply(&tiles);
    }
  }
}

// `block` has its rows.
static void multiply_rows(const struct run* run, const struct lutra_gemm_matrices* matrices,
                          struct lutra_range columns, struct lutra_gemm_block* block,
                          char* memory) {
  const struct lutra_gemm* gemm = run->gemm;
  const size_t rows = block->rows.end - block->rows.begin;
  const size_t width = gemm->sums_size / (rows * strip_size) * lutra_strip_columns;
  for (size_t first = columns.begin; first < columns.end; first = block->columns.end) {
    block->columns = (struct lutra_range){first, first + size_min(columns.end - first, width)};
    const size_t in_whole_panels =
        block->columns.end % lutra_panel_columns == 0
            ? block->columns.end
            : block->columns.end / lutra_strip_columns * lutra_strip_columns;
    if (matrices->takes_sums && in_whole_panels != first) {
      block->columns.end = in_whole_panels;
      block->sums =
          matrices->output + block->rows.begin * matrices->output_stride + first * sum_size;
      block->sum_stride = matrices->output_stride;
    } else {
      block->sums = memory + gemm->sums_offset;
      block->sum_stride = width * sum_size;
    }
    block->is_finished = matrices->finishing != NULL &&
                         (gemm->gives_codes || block->columns.end % lutra_panel_columns == 0);
    block->codes = scratch_of(block);
    if (matrices->takes_codes) {
      block->codes = (struct lutra_block_rows){
          matrices->output + block->rows.begin * matrices->output_stride + first,
          matrices->output_stride};
    }
    sum_block(run, matrices, block, memory);
    gemm->client->finish(run->job, matrices, block);
  }
}

static void run_task(const void* context, const struct lutra_task* task) {
  const struct run* run = context;
  const struct lutra_gemm* gemm = run->gemm;
  char* memory = worker_memory(&gemm->workspace, run->workspace, task->worker);
  const bool has_cached_weights =
      saturating_product(saturating_product(gemm->depth, gemm->weight_size), gemm->columns) <=
      most_cached_weights;
  for (size_t first = task->rows.begin; first < task->rows.end;) {
    struct lutra_gemm_matrices matrices;
    struct lutra_gemm_block block = {.rows = locate_rows(run, first, task->rows.end, &matrices),
                                     .activation_stride = gemm->row_size,
                                     .scratch = memory + gemm->finish_offset};
    const size_t left = block.rows.end - block.rows.begin;
    if (left > gemm->block_rows) {
      const size_t even = round_up(divide_up(left, divide_up(left, gemm->block_rows)), row_granule);
      block.rows.end = block.rows.begin + size_min(even, gemm->block_rows);
      const size_t taken = block.rows.end - block.rows.begin;
      // The first block has brought the weights.
      if (has_cached_weights && first != task->rows.begin)
        block.rows_ahead = size_min(left - taken, taken);
    }
    char* loaded = memory;
    if (shares_rows(gemm)) {
      loaded = shared_memory(&gemm->workspace, run->workspace) + first * gemm->row_size;
    } else if (gemm->row_size != 0) {
      gemm->client->load_rows(run->job, &matrices, block.rows, loaded);
    }
    block.activations = loaded;
    block.row_terms = (struct lutra_block_rows){loaded + gemm->row_terms_offset, gemm->row_size};
    if (gemm->row_size == 0 || matrices.is_a_plain) {
      block.activations = matrices.a + (ptrdiff_t)block.rows.begin * matrices.a_stride;
      block.activation_stride = (size_t)matrices.a_stride;
    }
    multiply_rows(run, &matrices, task->columns, &block, memory);
    first += block.rows.end - block.rows.begin;
  }
}

void lutra_run_gemm(const struct lutra_gemm* gemm, const void* job, void* workspace,
                    pthreadpool_t threadpool) {
  // Loading a byte of a row takes about as long as copying this many.
  enum { load_cost = 16 };
  const struct run run = {gemm, job, workspace};
  if (shares_rows(gemm)) {
    lutra_parallelize(threadpool, load_shared_rows, &run, gemm->batches * gemm->rows, 1,
                      saturating_product(gemm->row_size, load_cost));
  }
  lutra_run_partition(threadpool, &gemm->partition, run_task, &run);
}
