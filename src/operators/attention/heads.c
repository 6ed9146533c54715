#include "src/operators/attention/heads.h"

#include "src/core/iterator.h"
#include "src/engine/gemm/floats.h"
#include "src/engine/gemm/gemm.h"
#include "src/operators/attention/visibility.h"

enum {
  // A taller block reads the keys and values less often, but has more keys that it hides in part.
  most_block_rows = 24,
  // The values of this many keys stay in L1 while the block's tiles use them.
  value_chunk = 128,
  // Rows of values that lie further apart crowd the sets of the caches.
  most_near_stride = 512,
};

// ---- Planning ----

static size_t count_workers(const struct lutra_attention_plan* plan, size_t keys,
                            pthreadpool_t threadpool) {
  // Transposing a key takes about as long as this many more rows.
  enum { key_rows = 4 };
  const size_t row_cost =
      (plan->channels + plan->value_channels + 32) * lutra_float_cost_of_16 / 16;
  const size_t rows = plan->batch_size * plan->key_heads * (plan->queries * plan->group + key_rows);
  return lutra_count_workers(threadpool, rows, saturating_product(keys + 16, row_cost));
}

enum lutra_status lutra_plan_attention(struct lutra_attention_plan* plan,
                                       const struct lutra_attention_method* method,
                                       pthreadpool_t threadpool, size_t* workspace_size) {
  const size_t size = size_of(method->given.key_value_datatype), rows = plan->queries * plan->group;
  const ptrdiff_t* value_strides = plan->strides[lutra_value];
  if ((plan->keys | plan->channels | plan->value_channels) > PTRDIFF_MAX / 8 / lutra_strip_columns)
    return LUTRA_FAIL(invalid_parameter,
                      "the size of the workspace overflows; the shape is too large");
  plan->blocks = divide_up(rows, most_block_rows);
  plan->block_rows = size_min(rows, most_block_rows);
  plan->packs_values =
      value_strides[lutra_along_channels] != (ptrdiff_t)size ||
      plan->value_channels % lutra_panel_columns != 0 ||
      (plan->blocks > 1 && magnitude(value_strides[lutra_along_tokens]) > most_near_stride);
  // The kernels may write a vector past what they are asked for.
  const size_t keys = round_up(plan->keys, lutra_strip_columns);
  plan->query_pitch =
      row_pitch(round_up(plan->channels, lutra_panel_columns) * sizeof(float)) / sizeof(float);
  plan->score_pitch = row_pitch((keys + lutra_panel_columns) * sizeof(float)) / sizeof(float);
  plan->sum_pitch = round_up(plan->value_channels, lutra_panel_columns);
  const size_t tasks = plan->batch_size * plan->key_heads * plan->blocks;
  plan->workspace = (struct lutra_workspace){
      .workers = size_min(count_workers(plan, plan->keys, threadpool), tasks)};
  size_t* own = &plan->workspace.worker_size;
  carve(own, plan->block_rows, plan->query_pitch * sizeof(float));
  plan->scores_offset = carve(own, plan->block_rows, plan->score_pitch * sizeof(float));
  plan->sums_offset = carve(own, plan->block_rows, plan->sum_pitch * sizeof(float));
  plan->keys_offset =
      carve(own, plan->blocks > 1 ? keys : lutra_strip_columns, plan->channels * size);
  plan->values_offset = carve(own, plan->packs_values ? keys : 0, plan->sum_pitch * size);
  plan->mask_offset = carve(own, keys, size_of(method->given.mask_datatype));
  return size_workspace(&plan->workspace, workspace_size);
}

// ---- Running ----

struct job {
  const struct lutra_attention_plan* plan;
  const struct lutra_attention_method* method;
  const struct lutra_target* target;
  char* const* addresses;
};

// A worker's turn at one key head of one sequence.
struct head {
  const struct job* job;
  char* memory;
  size_t sequence, index, key_count;
  struct lutra_matrix keys, values;
  const char *first_key, *first_value;
  // The keys that are packed so far, in whole strips.
  struct lutra_range packed;
};

struct row {
  struct lutra_range visible;
  struct lutra_mask_row mask;
  char* output;
};

static char* element_of(const struct head* head, size_t tensor, size_t index, size_t token) {
  const ptrdiff_t* strides = head->job->plan->strides[tensor];
  char* first = head->job->addresses[tensor];
  // An empty tensor may be NULL.
  if (first == NULL) return NULL;
  return first + (ptrdiff_t)head->sequence * strides[lutra_along_batch] +
         (ptrdiff_t)index * strides[lutra_along_heads] +
         (ptrdiff_t)token * strides[lutra_along_tokens];
}

static struct head start_head(const struct job* job, size_t number, size_t worker) {
  const struct lutra_attention_plan* plan = job->plan;
  const ptrdiff_t *of_keys = plan->strides[lutra_key], *of_values = plan->strides[lutra_value];
  const size_t size = size_of(job->method->given.key_value_datatype);
  const int32_t* counts = (const int32_t*)job->addresses[lutra_key_counts];
  struct head head = {
      .job = job,
      .memory = worker_memory(&plan->workspace, job->addresses[lutra_attention_tensors], worker),
      .sequence = number / plan->key_heads,
      .index = number % plan->key_heads,
      .keys = {plan->channels, 0, size, of_keys[lutra_along_channels], of_keys[lutra_along_tokens]},
      .values = {0, 0, size, of_values[lutra_along_tokens], of_values[lutra_along_channels]}};
  head.key_count = counts == NULL ? plan->keys : (size_t)counts[head.sequence];
  head.first_key = element_of(&head, lutra_key, head.index, 0);
  head.first_value = element_of(&head, lutra_value, head.index, 0);
  return head;
}

// Loads the queries, and returns the keys that any of them sees.
static struct lutra_range start_rows(const struct head* head, size_t first, size_t count,
                                     struct row rows[]) {
  const struct lutra_attention_plan* plan = head->job->plan;
  const struct lutra_attention_method* method = head->job->method;
  struct lutra_range seen = {SIZE_MAX, 0};
  size_t token = first / plan->group, member = first % plan->group;
  for (size_t i = 0; i < count; i++) {
    const size_t index = head->index * plan->group + member;
    struct row* row = &rows[i];
    row->output = element_of(head, lutra_result, index, token);
    row->mask = (struct lutra_mask_row){element_of(head, lutra_mask, index, token),
                                        plan->strides[lutra_mask][0], method->given.mask_datatype};
    if (i != 0 && member != 0 && row->mask.elements == rows[i - 1].mask.elements) {
      row->visible = rows[i - 1].visible;
    } else {
      row->visible =
          lutra_trim_keys(row->mask, keys_in_reach(head->key_count, plan->queries - 1 - token,
                                                   method->is_causal, method->given.window));
    }
    if (row->visible.begin != row->visible.end)
      seen = (struct lutra_range){size_min(seen.begin, row->visible.begin),
                                  size_max(seen.end, row->visible.end)};
    method->query(plan->channels, element_of(head, lutra_query, index, token), method->given.scale,
                  (float*)head->memory + i * plan->query_pitch);
    if (++member == plan->group) member = 0, token++;
  }
  return seen;
}

static size_t line_size(const struct head* head) {
  return lutra_panel_columns * head->keys.element_size;
}

static void pack_keys(const struct head* head, size_t first, size_t end, char* panels) {
  struct lutra_matrix keys = head->keys;
  keys.columns = size_min(end - first, lutra_strip_columns);
  if (keys.rows == 0) return;
  lutra_pack_float_strip(head->job->target, keys,
                         head->first_key + (ptrdiff_t)first * keys.column_stride, panels,
                         keys.rows * line_size(head));
}

// Each panel of the packed values has a line for every key.
static size_t value_panel_size(const struct head* head) {
  return round_up(head->job->plan->keys, lutra_strip_columns) * line_size(head);
}

static void pack_values(const struct head* head, size_t first, size_t end) {
  const struct lutra_attention_plan* plan = head->job->plan;
  struct lutra_matrix values = head->values;
  values.rows = end - first;
  for (size_t column = 0; column < plan->value_channels; column += lutra_strip_columns) {
    values.columns = size_min(plan->value_channels - column, lutra_strip_columns);
    lutra_pack_float_strip(head->job->target, values,
                           head->first_value + (ptrdiff_t)first * values.row_stride +
                               (ptrdiff_t)column * values.column_stride,
                           head->memory + plan->values_offset +
                               column / lutra_panel_columns * value_panel_size(head) +
                               first * line_size(head),
                           value_panel_size(head));
  }
}

static char* packed_keys(const struct head* head, size_t first) {
  return head->memory + head->job->plan->keys_offset +
         first * head->keys.rows * head->keys.element_size;
}

// Packs what the blocks before this one have not.
static void extend_packing(struct head* head, struct lutra_range seen) {
  const struct lutra_attention_plan* plan = head->job->plan;
  const size_t begin = seen.begin / lutra_strip_columns * lutra_strip_columns;
  if (begin < head->packed.begin || begin > head->packed.end)
    head->packed = (struct lutra_range){begin, begin};
  for (; head->packed.end < seen.end; head->packed.end += lutra_strip_columns) {
    const size_t first = head->packed.end,
                 end = size_min(first + lutra_strip_columns, head->key_count);
    if (plan->blocks > 1) pack_keys(head, first, end, packed_keys(head, first));
    if (plan->packs_values) pack_values(head, first, end);
  }
}

// Has the tiles prefetch these rows of the keys or of the values.
static void look_ahead(struct lutra_tiles* tiles, const char* rows, ptrdiff_t stride, size_t first,
                       size_t count, size_t row_size) {
  // Rows with gaps between them are left to the CPU.
  const bool is_dense = rows != NULL && stride == (ptrdiff_t)row_size;
  tiles->ahead = is_dense ? rows + first * row_size : tiles->activations;
  tiles->ahead_stride = tiles->ahead_size = is_dense ? count * row_size / lutra_strip_panels : 0;
}

static void look_ahead_at_values(const struct head* head, struct lutra_tiles* tiles, size_t first,
                                 size_t end) {
  const struct lutra_attention_plan* plan = head->job->plan;
  look_ahead(tiles, plan->blocks == 1 ? head->first_value : NULL, head->values.row_stride, first,
             size_min(end - first, lutra_strip_columns),
             plan->value_channels * head->values.element_size);
}

// Column 0 of the scores is key `origin`, which starts a panel.
static void find_scores(const struct head* head, size_t rows, size_t origin, size_t end) {
  const struct lutra_attention_plan* plan = head->job->plan;
  const struct lutra_matrix keys = head->keys;
  const bool is_once = plan->blocks == 1;
  lutra_tiles_fn* in_place = is_once ? transposed_tiles(head->job->target, keys, rows) : NULL;
  struct lutra_tiles tiles = {
      .rows = rows,
      .activations = head->memory,
      .activation_stride = (ptrdiff_t)(plan->query_pitch * sizeof(float)),
      .strip = {.line_stride = (ptrdiff_t)line_size(head), .depth = plan->channels},
      .sum_stride = plan->score_pitch * sizeof(float)};
  for (size_t first = origin, next; first < end; first = next) {
    next = size_min(first + lutra_strip_columns, end);
    tiles.strip.panels = divide_up(next - first, lutra_panel_columns);
    tiles.sums = head->memory + plan->scores_offset + (first - origin) * sizeof(float);
    look_ahead(&tiles, is_once ? head->first_key : NULL, keys.column_stride, next,
               size_min(end - next, lutra_strip_columns), keys.rows * keys.element_size);
    if (next == end) look_ahead_at_values(head, &tiles, origin, end);
    if (in_place != NULL && (next - first) % lutra_panel_columns == 0) {
      point_at_transposed(&tiles.strip, keys,
                          head->first_key + (ptrdiff_t)first * keys.column_stride);
      in_place(&tiles);
      continue;
    }
    if (is_once) pack_keys(head, first, end, packed_keys(head, 0));
    tiles.strip.lines = packed_keys(head, is_once ? 0 : first);
    tiles.strip.panel_stride = (ptrdiff_t)(plan->channels * line_size(head));
    head->job->method->tiles(&tiles);
  }
}

static float* scores_of(const struct head* head, size_t row) {
  return (float*)(head->memory + head->job->plan->scores_offset) +
         row * head->job->plan->score_pitch;
}

static float* sums_of_row(const struct head* head, size_t row) {
  return (float*)(head->memory + head->job->plan->sums_offset) + row * head->job->plan->sum_pitch;
}

static void weigh_row(const struct head* head, const struct row* row, float* scores, size_t origin,
                      size_t count) {
  const struct lutra_range visible = row->visible;
  const size_t size = size_of(row->mask.datatype);
  if (visible.begin == visible.end) {
    memset(scores, 0, count * sizeof *scores);
    return;
  }
  const char* mask = row->mask.elements;
  if (mask != NULL) mask += (ptrdiff_t)visible.begin * row->mask.stride;
  if (mask != NULL && row->mask.stride != (ptrdiff_t)size) {
    char* staged = head->memory + head->job->plan->mask_offset;
    transpose_of(head->job->target)(1, visible.end - visible.begin, size, mask,
                                    (struct lutra_strides){0, (size_t)row->mask.stride}, staged,
                                    (struct lutra_strides){0, size});
    mask = staged;
  }
  head->job->method->weights(
      &(struct lutra_score_row){count, scores, visible.begin - origin, visible.end - origin, mask});
}

// Adds these keys' values, times their weights, to the sums of these rows.
static void add_values(const struct head* head, struct lutra_range rows, size_t origin,
                       struct lutra_range keys, bool resumes) {
  const struct lutra_attention_plan* plan = head->job->plan;
  const char* values = plan->packs_values ? head->memory + plan->values_offset : head->first_value;
  struct lutra_tiles tiles = {
      .rows = rows.end - rows.begin,
      .activation_stride = (ptrdiff_t)(plan->score_pitch * sizeof(float)),
      .strip = {.panel_stride =
                    (ptrdiff_t)(plan->packs_values ? value_panel_size(head) : line_size(head)),
                .line_stride =
                    plan->packs_values ? (ptrdiff_t)line_size(head) : head->values.row_stride},
      .sum_stride = plan->sum_pitch * sizeof(float)};
  const size_t chunk = plan->blocks == 1 ? lutra_strip_columns : value_chunk;
  for (size_t first = keys.begin; first < keys.end; first += chunk) {
    tiles.activations = (const char*)(scores_of(head, rows.begin) + (first - origin));
    tiles.strip.depth = size_min(keys.end - first, chunk);
    look_ahead_at_values(head, &tiles, first + tiles.strip.depth, keys.end);
    tiles.resumes = resumes || first != keys.begin;
    for (size_t panel = 0; panel < plan->sum_pitch / lutra_panel_columns;
         panel += lutra_strip_panels) {
      tiles.strip.panels =
          size_min(plan->sum_pitch / lutra_panel_columns - panel, lutra_strip_panels);
      tiles.strip.lines = values + (ptrdiff_t)first * tiles.strip.line_stride +
                          (ptrdiff_t)panel * tiles.strip.panel_stride;
      tiles.sums = (char*)(sums_of_row(head, rows.begin) + panel * lutra_panel_columns);
      head->job->method->tiles(&tiles);
    }
  }
}

// A hidden key's weight of 0 leaves a sum alone unless its value is infinite or NaN. This sums the
// row again, over only the keys that it sees.
static void add_visible_values(const struct head* head, size_t index, const struct row* row,
                               size_t origin) {
  memset(sums_of_row(head, index), 0, head->job->plan->sum_pitch * sizeof(float));
  for (struct lutra_range left = row->visible; left.begin < left.end;) {
    const struct lutra_range run = {left.begin, lutra_skip_keys(row->mask, left, false)};
    add_values(head, (struct lutra_range){index, index + 1}, origin, run, true);
    left.begin = lutra_skip_keys(row->mask, (struct lutra_range){run.end, left.end}, true);
  }
}

static void attend_block(struct head* head, size_t first, size_t count) {
  const struct lutra_attention_plan* plan = head->job->plan;
  const struct lutra_attention_method* method = head->job->method;
  struct row rows[most_block_rows];
  float totals[most_block_rows];
  const struct lutra_range seen = start_rows(head, first, count, rows);
  const size_t origin = seen.begin / lutra_panel_columns * lutra_panel_columns;
  if (seen.end != 0) {
    extend_packing(head, seen);
    find_scores(head, count, origin, seen.end);
    for (size_t i = 0; i < count; i++)
      weigh_row(head, &rows[i], scores_of(head, i), origin, seen.end - origin);
    method->totals(count, seen.end - origin, scores_of(head, 0), plan->score_pitch, totals);
    add_values(head, (struct lutra_range){0, count}, origin, seen, false);
  }
  for (size_t i = 0; i < count; i++) {
    if (seen.end == 0 || rows[i].visible.begin == rows[i].visible.end) {
      memset(rows[i].output, 0, plan->value_channels * size_of(method->given.datatype));
    } else if (!method->result(plan->value_channels, sums_of_row(head, i), totals[i],
                               rows[i].output)) {
      add_visible_values(head, i, &rows[i], origin);
      method->result(plan->value_channels, sums_of_row(head, i), totals[i], rows[i].output);
    }
  }
}

// The items are the blocks of all heads.
static void attend_blocks(const void* context, const struct lutra_task* task) {
  const struct job* job = context;
  const struct lutra_attention_plan* plan = job->plan;
  const size_t rows = plan->queries * plan->group;
  for (size_t item = task->rows.begin; item < task->rows.end;) {
    struct head head = start_head(job, item / plan->blocks, task->worker);
    for (size_t first = item % plan->blocks * plan->block_rows;
         first < rows && item < task->rows.end; first += plan->block_rows, item++)
      attend_block(&head, first, size_min(rows - first, plan->block_rows));
  }
}

void lutra_attend(const struct lutra_attention_plan* plan,
                  const struct lutra_attention_method* method, const struct lutra_target* target,
                  char* const addresses[], size_t most_keys, pthreadpool_t threadpool) {
  const size_t workers =
      size_min(plan->workspace.workers, count_workers(plan, most_keys, threadpool));
  const struct lutra_partition partition = partition_1d(
      workers, lutra_usual_tasks_per_worker, plan->batch_size * plan->key_heads * plan->blocks, 1);
  lutra_run_partition(threadpool, &partition, attend_blocks,
                      &(struct job){plan, method, target, addresses});
}
