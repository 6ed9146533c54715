#include "src/operators/matmul/products.h"

#include "src/engine/convert_kernel.h"
#include "src/engine/program.h"

struct job {
  const struct lutra_products* products;
  const struct lutra_target* target;
  const char *a, *b;
  char* output;
};

// ---- The driver's client ----

static void locate(const void* context, struct lutra_gemm_matrices* matrices) {
  const struct job* job = context;
  const struct lutra_products* products = job->products;
  const size_t batch = matrices->batch;
  matrices->a = job->a + offset_at(&products->batch, products->batch_strides[0], batch);
  matrices->b = job->b + offset_at(&products->batch, products->batch_strides[1], batch);
  matrices->a_stride = products->a.row_stride;
  matrices->output_stride = products->b.columns * size_of(products->output_datatype);
  matrices->output = job->output + batch * products->a.rows * matrices->output_stride;
  matrices->takes_sums = products->narrow == NULL;
}

static bool has_adjacent_columns(struct lutra_matrix matrix) {
  return matrix.column_stride == (ptrdiff_t)matrix.element_size;
}

static void load_rows(const void* context, const struct lutra_gemm_matrices* matrices,
                      struct lutra_range rows, char* buffer) {
  const struct job* job = context;
  const struct lutra_products* products = job->products;
  struct lutra_matrix a = products->a;
  const size_t pitch = products->gemm.row_size;
  const char* source = matrices->a + (ptrdiff_t)rows.begin * a.row_stride;
  a.rows = rows.end - rows.begin;
  if (products->widen == NULL || !has_adjacent_columns(a)) {
    // A row has room for its 16-bit elements after the wide ones.
    char* staged = products->widen == NULL ? buffer : buffer + a.columns * sizeof(float);
    stage_in(job->target, a, source, staged, pitch);
    source = staged;
    a.row_stride = (ptrdiff_t)pitch;
  }
  for (size_t row = 0; products->widen != NULL && row < a.rows; row++) {
    map_dense(products->widen, a.columns, source + (ptrdiff_t)row * a.row_stride,
              buffer + row * pitch, &lutra_no_params);
  }
}

static lutra_tiles_fn* load_strip(const void* context, const struct lutra_gemm_matrices* matrices,
                                  struct lutra_tiles* tiles, char* scratch) {
  const struct job* job = context;
  struct lutra_strip* strip = &tiles->strip;
  struct lutra_matrix b = job->products->b;
  const size_t line_size = lutra_panel_columns * b.element_size;
  const char* source = matrices->b + (ptrdiff_t)strip->first_k * b.row_stride +
                       (ptrdiff_t)tiles->first_column * b.column_stride;
  b.rows = strip->depth;
  b.columns = size_min(b.columns - tiles->first_column, lutra_strip_columns);
  tiles->ahead = scratch;
  tiles->ahead_stride = tiles->ahead_size = 0;
  if (job->products->transposed_tiles != NULL && b.columns % lutra_panel_columns == 0) {
    point_at_transposed(strip, b, source);
    return job->products->transposed_tiles;
  }
  if (job->products->packs_b || b.columns % lutra_panel_columns != 0) {
    lutra_pack_float_strip(job->target, b, source, scratch, b.rows * line_size);
    strip->lines = scratch;
    strip->panel_stride = (ptrdiff_t)(b.rows * line_size);
    strip->line_stride = (ptrdiff_t)line_size;
  } else {
    strip->lines = source;
    strip->panel_stride = (ptrdiff_t)line_size;
    strip->line_stride = b.row_stride;
  }
  return job->products->tiles;
}

static void finish(const void* context, const struct lutra_gemm_matrices* matrices,
                   const struct lutra_gemm_block* block) {
  const struct lutra_products* products = ((const struct job*)context)->products;
  char* output = matrices->output + block->rows.begin * matrices->output_stride +
                 block->columns.begin * size_of(products->output_datatype);
  if (products->narrow != NULL) {
    map_block(products->narrow, &lutra_no_params, block, sums_of(block), sums_of(block),
              (struct lutra_block_rows){output, matrices->output_stride});
  } else if (block->sums != output) {
    copy_sums(block, output, matrices->output_stride);
  }
}

// ---- Planning ----

static struct lutra_matrix transposed(struct lutra_matrix matrix) {
  return (struct lutra_matrix){matrix.columns, matrix.rows, matrix.element_size,
                               matrix.column_stride, matrix.row_stride};
}

// Products that share their b, and whose a's rows follow one another, are one taller product.
static void merge_batch(struct lutra_products* products) {
  struct lutra_loops* batch = &products->batch;
  ptrdiff_t(*strides)[LUTRA_MAX_DIMS] = products->batch_strides;
  merge_dimensions(batch, 2, strides);
  struct lutra_matrix* a = &products->a;
  if (batch->rank == 0 || strides[1][0] != 0) return;
  if (a->rows == 1) a->row_stride = strides[0][0];
  if (strides[0][0] != a->row_stride * (ptrdiff_t)a->rows) return;
  a->rows *= batch->extents[0];
  batch->extents[0] = 1;
  merge_dimensions(batch, 2, strides);
}

// A single column would leave all lanes but one idle. As a row, it has the same place in the
// output.
static void swap_operands(struct lutra_products* products) {
  const struct lutra_products before = *products;
  products->a_datatype = before.b_datatype;
  products->b_datatype = before.a_datatype;
  products->a = transposed(before.b);
  products->b = transposed(before.a);
  memcpy(products->batch_strides[0], before.batch_strides[1], sizeof before.batch_strides[1]);
  memcpy(products->batch_strides[1], before.batch_strides[0], sizeof before.batch_strides[0]);
}

static bool is_small(const struct lutra_products* products) {
  enum { most_multiplications = 4096 };
  const size_t rows = products->a.rows, depth = products->a.columns, columns = products->b.columns;
  return products->widen == NULL && products->narrow == NULL &&
         products->b_datatype == lutra_datatype_fp32 && depth <= lutra_most_small_depth &&
         (columns < lutra_panel_columns / 2 ||
          (rows <= 64 && columns <= 64 && rows * columns * depth <= most_multiplications));
}

static void describe_gemm(struct lutra_products* products) {
  static const struct lutra_gemm_client client = {locate, load_rows, load_strip, finish};
  // Up to these, the caches hold a strip in place about as well as a packed one.
  enum { most_near_stride = 512, most_rows_in_place = 12, rows_read_at_once = 16 };
  const struct lutra_matrix a = products->a, b = products->b;
  const bool has_far_rows = magnitude(b.row_stride) > most_near_stride;
  products->packs_b = !has_adjacent_columns(b) || (has_far_rows && a.rows > most_rows_in_place);
  const bool goes_across = has_far_rows && !products->packs_b;
  const bool is_in_l2 = saturating_product(b.rows, magnitude(b.row_stride)) <= 256 << 10;
  const bool has_short_chunks = a.rows <= most_rows_in_place && products->transposed_tiles == NULL;
  const size_t most_depth = goes_across && !is_in_l2 ? rows_read_at_once
                            : has_short_chunks       ? 128
                                                     : lutra_most_float_chunk;
  const size_t chunk_depth = even_chunk_depth(a.columns, most_depth, 16);
  const bool is_a_in_place = a.columns == 0 || (products->widen == NULL && has_adjacent_columns(a));
  products->gemm = (struct lutra_gemm){
      .client = &client,
      .batches = count_iterations(&products->batch),
      .rows = a.rows,
      .columns = b.columns,
      .depth = a.columns,
      .chunk_depth = chunk_depth,
      .chunk_size = chunk_depth * sizeof(float),
      .row_size = is_a_in_place
                      ? 0
                      : row_pitch(a.columns * (products->widen == NULL ? 4 : 6) + lutra_tile_slack),
      .strip_scratch_size = chunk_depth * lutra_strip_columns * b.element_size,
      .goes_across = goes_across,
      .cost_of_16 = lutra_float_cost_of_16,
      .weight_size = b.element_size};
}

enum lutra_status lutra_plan_products(struct lutra_products* products,
                                      const struct lutra_target* target, pthreadpool_t threadpool,
                                      size_t* workspace_size) {
  if (products->a.columns > PTRDIFF_MAX / 8)
    return LUTRA_FAIL(invalid_parameter, "the size of the workspace overflows; k is %zu",
                      products->a.columns);
  merge_batch(products);
  products->swaps = products->b.columns == 1 && products->a.rows > 1;
  if (products->swaps) swap_operands(products);
  if (products->a.columns == 1) products->a.column_stride = (ptrdiff_t)products->a.element_size;
  products->widen = convert_kernel(target, products->a_datatype, lutra_datatype_fp32, 0);
  products->narrow = convert_kernel(target, lutra_datatype_fp32, products->output_datatype, 0);
  products->tiles = (lutra_tiles_fn*)float_tiles_kernel(target, products->b_datatype)->function;
  products->small = NULL;
  if (is_small(products)) {
    products->small =
        (lutra_small_fn*)find_matmul_kernel(
            target->features, (struct lutra_kernel_key){.operation = lutra_matmul_small})
            ->function;
    *workspace_size = 0;
    return lutra_status_success;
  }
  products->transposed_tiles = transposed_tiles(target, products->b, products->a.rows);
  describe_gemm(products);
  return lutra_plan_gemm(&products->gemm, threadpool, workspace_size);
}

// ---- Running ----

// The items are the rows of all products.
static void multiply_small(const void* context, size_t first, size_t end) {
  const struct job* job = context;
  const struct lutra_products* products = job->products;
  const struct lutra_matrix a = products->a, b = products->b;
  const ptrdiff_t(*strides)[LUTRA_MAX_DIMS] = products->batch_strides;
  while (first < end) {
    const size_t batch = first / a.rows, row = first % a.rows,
                 rows = size_min(a.rows - row, end - first);
    const size_t along = products->batch.extents[0] - batch % products->batch.extents[0];
    const size_t count = rows == a.rows ? size_min(along, (end - first) / a.rows) : 1;
    products->small(&(struct lutra_small_products){
        count,
        rows,
        a.columns,
        b.columns,
        {job->a + offset_at(&products->batch, strides[0], batch) + (ptrdiff_t)row * a.row_stride,
         strides[0][0], a.row_stride, a.column_stride},
        {job->b + offset_at(&products->batch, strides[1], batch), strides[1][0], b.row_stride,
         b.column_stride},
        (float*)job->output + first * b.columns});
    first += count * rows;
  }
}

void lutra_run_products(const struct lutra_products* products, const struct lutra_target* target,
                        const char* a, const char* b, char* output, void* workspace,
                        pthreadpool_t threadpool) {
  struct job job = {products, target, products->swaps ? b : a, products->swaps ? a : b, output};
  // Without any k they may be NULL, and their strides are 0.
  if (products->a.columns == 0) job.a = job.b = output;
  if (products->small == NULL) {
    lutra_run_gemm(&products->gemm, &job, workspace, threadpool);
    return;
  }
  const size_t row_cost = 16 * (products->a.columns + 4) * divide_up(products->b.columns, 8);
  lutra_parallelize(threadpool, multiply_small, &job,
                    count_iterations(&products->batch) * products->a.rows, 4, row_cost);
}
