#include "src/engine/reduction/columns.h"
#include "src/engine/reduction/reduction.h"
#include "src/engine/stage.h"

struct job {
  const struct lutra_method* method;
  const struct lutra_reduction* plan;
  // The method's, but a float sum is scaled only by its last stage.
  struct lutra_reducer first_stage;
  const char *input, *end;
  char *output, *workspace;
};

// Some neighbouring items, or a unit of one, and the memory of the worker that has them.
struct block {
  size_t items, width;
  const char* input;
  char* output;
  char *scratch, *results;
  // Laid out as [items, chunks, lanes, width].
  char* partials;
};

static size_t item_pitch(const struct lutra_reduction* plan) {
  return (size_t)plan->kept.strides[0];
}

static struct block block_of_worker(const struct job* job, size_t worker) {
  char* memory = worker_memory(&job->plan->workspace, job->workspace, worker);
  return (struct block){.scratch = memory,
                        .results = memory + job->plan->results_offset,
                        .partials = memory + job->plan->partials_offset};
}

static void locate(const struct job* job, size_t item, size_t column, struct block* block) {
  const struct lutra_reduction* plan = job->plan;
  block->width = size_min(plan->width - column, plan->unit_width);
  block->input = job->input + view_offset(&plan->kept, item) + column * job->first_stage.size;
  block->output = job->output + (item * plan->width + column) * job->method->output_size;
}

// Copies part of each of the block's rows to the scratch, one after the other.
static void gather(const struct job* job, const struct block* block, size_t first, size_t length) {
  const struct lutra_reduction* plan = job->plan;
  const size_t size = staged_size(&job->first_stage), run = plan->reduced.loops.extents[0];
  size_t count = run - first % run;
  for (size_t done = 0; done < length; done += count, count = run) {
    const char* from = block->input + view_offset(&plan->reduced, first + done);
    count = size_min(count, length - done);
    char* to = block->scratch + done * size;
    if (plan->widens) {
      widen_rows(&job->first_stage, block->items, count, from, item_pitch(plan), to, length * size);
    } else {
      stage_rows(block->items, count * size, from, plan->kept.strides[0], to, length * size);
    }
  }
}

// The results of each item's part are `pitch` bytes apart.
static void reduce_rows(const struct job* job, const struct block* block, size_t first,
                        size_t length, char* results, size_t pitch) {
  const struct lutra_reduction* plan = job->plan;
  const struct lutra_reducer* reducer = &job->first_stage;
  const size_t run = plan->reduced.loops.extents[0];
  struct lutra_reduce_rows rows = {.count = has_two_stages(plan) ? 1 : block->items,
                                   .length = length,
                                   .input = block->input + view_offset(&plan->reduced, first),
                                   .end = job->end,
                                   .keeps_lanes = plan->lanes > 1};
  const char* input = rows.input;
  size_t input_pitch = item_pitch(plan);
  if (plan->widens || (gathers_rows(plan) && first % run + length > run)) {
    gather(job, block, first, length);
    input = block->scratch;
    input_pitch = length * staged_size(reducer);
    rows.end = input + block->items * input_pitch;
  }
  for (size_t item = 0; item < block->items; item += rows.count) {
    rows.input = input + item * input_pitch;
    rows.output = results + item * pitch;
    reducer->rows(&rows, &reducer->params);
  }
}

// Leaves a result for each lane that has an element.
static void reduce_lanes(const struct job* job, struct lutra_columns columns, char* scratch) {
  const struct lutra_reducer* reducer = &job->first_stage;
  const size_t width = columns.width, length = columns.length;
  const size_t lanes = size_min(length, lutra_sum_lanes), longer = length % lutra_sum_lanes;
  columns.step = lutra_sum_lanes;
  columns.is_lane = true;
  for (size_t lane = 0, count = 1; lane < lanes; lane += count) {
    // Dense lanes that are equally long go as one.
    if (columns.view->loops.rank == 1) count = (lane < longer ? longer : lanes) - lane;
    columns.width = count * width;
    columns.length = length / lutra_sum_lanes + (lane < longer);
    lutra_reduce_columns(reducer, &columns, scratch);
    columns.first += count;
    columns.output += count * width * reducer->result_size;
  }
}

static size_t chunk_results_size(const struct job* job, const struct block* block) {
  return job->plan->lanes * block->width * job->first_stage.result_size;
}

// `results` is where those of the first item's first chunk go.
static void reduce_chunk(const struct job* job, const struct block* block, size_t chunk,
                         char* results) {
  const struct lutra_reduction* plan = job->plan;
  const size_t first = chunk * plan->chunk_length, size = chunk_results_size(job, block);
  const size_t length = size_min(plan->length - first, plan->chunk_length);
  if (plan->width == 1) {
    reduce_rows(job, block, first, length, results + chunk * size, plan->chunks * size);
    return;
  }
  const struct lutra_columns columns = {.items = block->items,
                                        .width = block->width,
                                        .input_pitch = item_pitch(plan),
                                        .output_pitch = plan->chunks * size,
                                        .input = block->input,
                                        .end = job->end,
                                        .output = results + chunk * size,
                                        .view = &plan->reduced,
                                        .first = first,
                                        .step = 1,
                                        .length = length};
  if (plan->lanes > 1) {
    reduce_lanes(job, columns, block->scratch);
  } else {
    lutra_reduce_columns(&job->first_stage, &columns, block->scratch);
  }
}

static char* final_results(const struct job* job, const struct block* block) {
  return job->method->finish != NULL ? block->results : block->output;
}

static void finish(const struct job* job, const struct block* block) {
  if (job->method->finish == NULL) return;
  job->method->finish(job->method, block->items * block->width, block->results, block->output);
}

// Of each output. Columns have none for the lanes that a short last chunk lacks.
static size_t count_partials(const struct lutra_reduction* plan) {
  const size_t last_length = plan->length - (plan->chunks - 1) * plan->chunk_length;
  return (plan->chunks - 1) * plan->lanes +
         (plan->width == 1 ? plan->lanes : size_min(plan->lanes, last_length));
}

static void merge_each_output(const struct job* job, const struct block* block) {
  const struct lutra_reduction* plan = job->plan;
  const struct lutra_method* method = job->method;
  const size_t size = method->reducer.result_size;
  struct lutra_partials partials = {.count = count_partials(plan),
                                    .pitch = block->width * size,
                                    .chunk_length = plan->chunk_length,
                                    .lanes = plan->lanes,
                                    .row = &plan->reduced};
  for (size_t item = 0; item < block->items; item++) {
    for (size_t column = 0; column < block->width; column++) {
      partials.results =
          block->partials + item * plan->chunks * chunk_results_size(job, block) + column * size;
      partials.input = block->input + item * item_pitch(plan) + column * method->reducer.size;
      method->merge(method, &partials,
                    block->output + (item * block->width + column) * method->output_size);
    }
  }
}

// Reduces the partial results as rows or columns. A float sum's chunks are whole subtrees of its
// summation tree, so this adds in the same order as a single stage would.
static void second_stage(const struct job* job, const struct block* block) {
  if (job->method->merge != NULL) {
    merge_each_output(job, block);
    return;
  }
  const struct lutra_reducer* merger = &job->method->merger;
  const size_t length = count_partials(job->plan), row_size = block->width * merger->size;
  const size_t pitch = job->plan->chunks * chunk_results_size(job, block);
  // The last item's lanes end with its partial results, so that no neighbour's are read.
  const char* end = block->partials + (block->items - 1) * pitch + length * row_size;
  char* results = final_results(job, block);
  if (job->plan->width == 1) {
    const struct lutra_reduce_rows rows = {block->items, length,  block->partials,
                                           end,          results, false};
    merger->rows(&rows, &merger->params);
  } else {
    struct lutra_view view;
    begin_view(&view, length, row_size);
    const struct lutra_columns columns = {.items = block->items,
                                          .width = block->width,
                                          .input_pitch = pitch,
                                          .output_pitch = row_size,
                                          .input = block->partials,
                                          .end = end,
                                          .output = results,
                                          .view = &view,
                                          .step = 1,
                                          .length = length};
    lutra_reduce_columns(merger, &columns, block->scratch);
  }
  finish(job, block);
}

static void reduce_units(const void* context, const struct lutra_task* task) {
  const struct job* job = context;
  const struct lutra_reduction* plan = job->plan;
  const size_t run = plan->kept.loops.extents[0], end = task->rows.end;
  struct block block = block_of_worker(job, task->worker);
  for (size_t unit = task->rows.begin; unit < end; unit += block.items) {
    const size_t item = unit / plan->cuts;
    block.items = size_min(size_min(plan->most_items, end - unit), run - item % run);
    locate(job, item, unit % plan->cuts * plan->unit_width, &block);
    if (has_two_stages(plan)) {
      for (size_t chunk = 0; chunk < plan->chunks; chunk++)
        reduce_chunk(job, &block, chunk, block.partials);
      second_stage(job, &block);
    } else {
      reduce_chunk(job, &block, 0, final_results(job, &block));
      finish(job, &block);
    }
  }
}

static struct block shared_block(const struct job* job, size_t worker, size_t item) {
  struct block block = block_of_worker(job, worker);
  block.items = 1;
  locate(job, item, 0, &block);
  block.partials = shared_memory(&job->plan->workspace, job->workspace) +
                   item * job->plan->chunks * chunk_results_size(job, &block);
  return block;
}

static void reduce_shared_chunks(const void* context, const struct lutra_task* task) {
  const struct job* job = context;
  const struct lutra_reduction* plan = job->plan;
  for (size_t piece = task->rows.begin; piece < task->rows.end; piece++) {
    const struct block block = shared_block(job, task->worker, piece / plan->chunks);
    reduce_chunk(job, &block, piece % plan->chunks, block.partials);
  }
}

static void merge_shared_chunks(const void* context, size_t worker) {
  const struct job* job = context;
  for (size_t item = 0; item < job->plan->items; item++) {
    const struct block block = shared_block(job, worker, item);
    second_stage(job, &block);
  }
}

void lutra_run_reduction(const struct lutra_method* method, const struct lutra_reduction* plan,
                         void* workspace, const void* input, void* output,
                         pthreadpool_t threadpool) {
  const size_t size = plan->items * plan->width * plan->length * method->reducer.size;
  struct job job = {.method = method,
                    .plan = plan,
                    .first_stage = method->reducer,
                    .input = input,
                    .end = (const char*)input + size,
                    .output = output,
                    .workspace = workspace};
  if (has_two_stages(plan)) {
    job.first_stage.params.scale = 1;
    job.first_stage.params.divides = false;
  }
  lutra_run_partition(threadpool, &plan->partition,
                      plan->shares_rows ? reduce_shared_chunks : reduce_units, &job);
  if (plan->shares_rows) lutra_run_tasks(NULL, merge_shared_chunks, &job, 1);
}
