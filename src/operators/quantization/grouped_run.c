// Runs a grouped convert. A "run" is adjacent elements that have one scale, or whose scales are
// adjacent too.
#include <stdalign.h>

#include "microkernels/convert/kernels.h"
#include "microkernels/simd/elements.h"
#include "src/engine/parallel.h"
#include "src/engine/stage.h"
#include "src/operators/quantization/grouped.h"
#include "src/platform/cpu.h"
#include "src/platform/stack.h"

enum {
  longest_piece = lutra_has_small_stack ? 256 : 1024,
  // Runs of this length get a kernel call each. For shorter ones, the parameters are first expanded
  // to one for each element, and the whole piece takes one call.
  long_run = 128,
  // The runs kernel takes runs of whole vectors, in multiples of this many.
  runs_granule = 4,
};

// Adjacent elements, seen as a matrix. With constant runs, row i has parameter first_parameter + i.
// Otherwise column j has parameter first_parameter + j.
struct patch {
  size_t rows, columns, first_parameter;
};

static bool has_constant_runs(const struct lutra_grouping* grouping) {
  return grouping->inner == 1;
}

// The largest patch that starts at that element, within `count`.
static struct patch find_patch(const struct lutra_grouping* grouping, size_t element,
                               size_t count) {
  const size_t line = element / grouping->inner, column = element % grouping->inner;
  const size_t place = line % grouping->length, lines_left = grouping->length - place;
  const size_t within = place % grouping->block;
  const size_t block_left = size_min(grouping->block - within, lines_left);
  struct patch patch = {1, 0,
                        line / grouping->length * grouping->outer_step +
                            place / grouping->block * grouping->inner + column};
  if (has_constant_runs(grouping)) {
    patch.columns = size_min(block_left, count);
    if (patch.columns == grouping->block)
      patch.rows = size_min(lines_left, count) / grouping->block;
  } else {
    patch.columns = size_min(grouping->inner - column, count);
    if (patch.columns == grouping->inner)
      patch.rows = size_min(block_left, count / grouping->inner);
  }
  return patch;
}

struct job {
  const struct lutra_grouped* op;
  // Even, so that each piece starts a byte.
  size_t piece_length;
  // Whether parameters are expanded, and whether they are then the same in every piece.
  bool expands, is_periodic;
  // Whether whole runs go to the kernel that is made for short ones.
  bool takes_runs;
  unsigned load_hints, store_hints;
};

struct buffers {
  alignas(64) char wide[longest_piece * sizeof(float)];
  alignas(64) char scales[longest_piece * sizeof(float) + lutra_tile_slack];
  alignas(64) char zero_points[longest_piece * sizeof(int32_t) + lutra_tile_slack];
  // Unpacking 4-bit zero points from an odd index takes one more byte.
  alignas(64) char bytes[longest_piece + 1];
};

static size_t zero_point_size(const struct lutra_grouped* op) {
  return size_of(op->step.kernel->key.c);
}

struct parameters {
  const char *scales, *zero_points;
};

// A patch's parameters as the kernel takes them. They are converted into the two buffers if need
// be.
static struct parameters prepare_parameters(const struct lutra_grouped* op, struct patch patch,
                                            char* scale_buffer, char* zero_point_buffer) {
  const size_t count = has_constant_runs(&op->grouping) ? patch.rows : patch.columns;
  const size_t first = patch.first_parameter;
  const char* zero_points = op->base.addresses[lutra_grouped_zero_points];
  struct parameters ready = {
      op->base.addresses[lutra_grouped_scales] + first * size_of(op->scale_datatype), NULL};
  const struct lutra_kernel* const steps[] = {op->widen_scales, op->invert_scales};
  for (size_t i = 0; i < 2; i++) {
    if (steps[i] == NULL) continue;
    map_dense(steps[i], count, ready.scales, scale_buffer, &lutra_no_params);
    ready.scales = scale_buffer;
  }
  if (zero_points == NULL) return ready;
  if (op->unpack_zero_points == NULL) {
    ready.zero_points = zero_points + first * zero_point_size(op);
  } else {
    map_dense(op->unpack_zero_points, count + first % 2, zero_points + first / 2, zero_point_buffer,
              &lutra_no_params);
    ready.zero_points = zero_point_buffer + first % 2;
  }
  return ready;
}

static void expand(const struct lutra_grouped* op, struct patch patch, const char* parameters,
                   size_t size, char* tile) {
  const bool is_constant = has_constant_runs(&op->grouping);
  const ptrdiff_t stride = (ptrdiff_t)size;
  const struct lutra_matrix matrix = {patch.rows, patch.columns, size, is_constant ? stride : 0,
                                      is_constant ? 0 : stride};
  stage_in(&op->base.target, matrix, parameters, tile, patch.columns * size);
}

static void expand_parameters(const struct lutra_grouped* op, size_t first, size_t count,
                              struct buffers* buffers) {
  for (size_t done = 0; done < count;) {
    const struct patch patch = find_patch(&op->grouping, first + done, count - done);
    const struct parameters ready = prepare_parameters(op, patch, buffers->wide, buffers->bytes);
    expand(op, patch, ready.scales, sizeof(float), buffers->scales + done * sizeof(float));
    if (ready.zero_points != NULL)
      expand(op, patch, ready.zero_points, zero_point_size(op),
             buffers->zero_points + done * zero_point_size(op));
    done += patch.rows * patch.columns;
  }
}

static void run_kernel(const struct lutra_grouped* op, size_t columns, const char* x,
                       struct parameters parameters, char* y, struct lutra_rows rows) {
  static const int32_t zero = 0;
  if (op->base.addresses[lutra_grouped_zero_points] == NULL) {
    parameters.zero_points = (const char*)&zero;
    rows.c_stride = 0;
    rows.hints |= lutra_repeats_c;
  }
  map_function(op->step.kernel)(columns, x, parameters.scales, parameters.zero_points, y,
                                &op->step.params, &rows);
}

static void run_patches(const struct job* job, size_t first, size_t count, const char* x, char* y,
                        unsigned hints, struct buffers* buffers) {
  const struct lutra_grouped* op = job->op;
  const size_t x_size = size_of(op->step.kernel->key.a), y_size = size_of(op->step.kernel->key.y);
  const bool is_constant = has_constant_runs(&op->grouping);
  for (size_t done = 0; done < count;) {
    struct patch patch = find_patch(&op->grouping, first + done, count - done);
    if (job->takes_runs && patch.rows >= runs_granule) {
      patch.rows -= patch.rows % runs_granule;
      const struct parameters ready =
          prepare_parameters(op, patch, buffers->scales, buffers->zero_points);
      const struct lutra_runs runs = {patch.rows * patch.columns,
                                      patch.columns,
                                      (const float*)x + done,
                                      (const float*)ready.scales,
                                      (const uint8_t*)ready.zero_points,
                                      y + done};
      ((lutra_runs_fn*)op->runs->function)(&runs, &op->step.params);
      done += runs.elements;
      continue;
    }
    const struct lutra_rows rows = {
        .count = patch.rows,
        .a_stride = patch.columns * x_size,
        .b_stride = is_constant ? sizeof(float) : 0,
        .c_stride = is_constant ? zero_point_size(op) : 0,
        .y_stride = patch.columns * y_size,
        .hints = hints | (is_constant ? lutra_repeats_b | lutra_repeats_c : 0)};
    run_kernel(op, patch.columns, x + done * x_size,
               prepare_parameters(op, patch, buffers->scales, buffers->zero_points),
               y + done * y_size, rows);
    done += patch.rows * patch.columns;
  }
}

static int64_t code_at(enum lutra_datatype datatype, const char* address) {
  const int64_t bits = (int64_t)element_load(size_of(datatype), address);
  return bits > highest_code(datatype) ? bits + 2 * (int64_t)lowest_code(datatype) : bits;
}

// Channels seldom differ in quant_min and quant_max, so no kernel takes those for each channel.
static void apply_limits(const struct lutra_grouped* op, size_t first, size_t count, char* codes) {
  const enum lutra_datatype datatype = op->step.kernel->key.y;
  const size_t size = size_of(datatype);
  const bool is_constant = has_constant_runs(&op->grouping);
  for (size_t done = 0; done < count;) {
    const struct patch patch = find_patch(&op->grouping, first + done, count - done);
    for (size_t row = 0; row < patch.rows; row++) {
      for (size_t column = 0; column < patch.columns; column++, done++) {
        const char* limits =
            op->limits + (patch.first_parameter + (is_constant ? row : column)) * 2 * size;
        const int64_t least = code_at(datatype, limits), most = code_at(datatype, limits + size);
        const int64_t code = code_at(datatype, codes + done * size);
        element_store(size, codes + done * size,
                      (uint64_t)(code < least  ? least
                                 : code > most ? most
                                               : code));
      }
    }
  }
}

static void run_stage(const struct lutra_kernel* kernel, size_t count, const char* x, char* y,
                      unsigned hints) {
  map_function(kernel)(count, x, NULL, NULL, y, &lutra_no_params,
                       &(struct lutra_rows){.count = 1, .hints = hints});
}

static void run_piece(const struct job* job, size_t first, size_t count, struct buffers* buffers) {
  const struct lutra_grouped* op = job->op;
  const char* input = op->base.addresses[lutra_grouped_input] + bytes_of(op->input_datatype, first);
  char* output = op->base.addresses[lutra_grouped_output] + bytes_of(op->output_datatype, first);
  const struct lutra_kernel *before = op->before, *after = op->after;
  char* staged_input = quantizes(op) ? buffers->wide : buffers->bytes;
  char* y = after == NULL ? output : quantizes(op) ? buffers->bytes : buffers->wide;
  const char* x = before == NULL ? input : staged_input;
  const unsigned hints =
      (before == NULL ? job->load_hints : 0) | (after == NULL ? job->store_hints : 0);
  if (before != NULL) run_stage(before, count, input, staged_input, job->load_hints);
  if (job->expands) {
    run_kernel(op, count, x, (struct parameters){buffers->scales, buffers->zero_points}, y,
               (struct lutra_rows){.count = 1, .hints = hints});
  } else {
    run_patches(job, first, count, x, y, hints, buffers);
  }
  if (op->limits != NULL) apply_limits(op, first, count, y);
  if (after != NULL) run_stage(after, count, y, output, job->store_hints);
}

static void run_pieces(const void* context, size_t begin, size_t end) {
  const struct job* job = context;
  struct buffers buffers;
  touch_stack_pages((char*)&buffers, sizeof buffers);
  for (size_t first = begin; first < end; first += job->piece_length) {
    const size_t count = size_min(end - first, job->piece_length);
    if (job->expands && (first == begin || !job->is_periodic))
      expand_parameters(job->op, first, count, &buffers);
    run_piece(job, first, count, &buffers);
  }
  if (job->store_hints & lutra_streams_y) finish_streaming_stores();
}

// The longest piece that is a multiple of the period, and if possible of 32 periods, which avoids
// the kernels' tails.
static size_t periodic_piece_length(size_t period) {
  size_t multiple = 32;
  while (multiple > 2 && multiple * period > longest_piece) multiple /= 2;
  return longest_piece / (multiple * period) * multiple * period;
}

// The axis must be long, so that enough whole runs follow one another.
static bool suits_runs_kernel(const struct lutra_grouped* op) {
  const struct lutra_grouping* grouping = &op->grouping;
  return op->runs != NULL && has_constant_runs(grouping) &&
         grouping->block % op->runs->lanes == 0 &&
         grouping->block <= longest_piece / runs_granule && grouping->length >= longest_piece / 2;
}

enum lutra_status lutra_run_grouped(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct lutra_grouped* op = (const struct lutra_grouped*)base;
  const struct lutra_grouping* grouping = &op->grouping;
  const bool is_constant = has_constant_runs(grouping);
  const size_t period = is_constant ? grouping->length : grouping->inner;
  struct job job = {
      .op = op,
      .piece_length = longest_piece,
      .expands = (is_constant ? size_min(grouping->block, period) : period) < long_run};
  job.takes_runs = suits_runs_kernel(op);
  if (job.takes_runs) {
    job.expands = false;
    job.piece_length -= longest_piece % (grouping->block * runs_granule);
  }
  job.is_periodic = job.expands && grouping->outer_step == 0 && period <= longest_piece / 2;
  if (job.is_periodic) job.piece_length = periodic_piece_length(period);
  if (base->tensors[lutra_grouped_input].span / 2 + base->tensors[lutra_grouped_output].span / 2 >=
      base->target.tuning.least_prefetched_size / 2) {
    const bool is_in_place =
        base->addresses[lutra_grouped_input] == base->addresses[lutra_grouped_output];
    const bool streams = base->target.tuning.streams && !is_in_place && op->limits == NULL;
    job.load_hints = lutra_prefetches_a;
    job.store_hints = lutra_prefetches_y | (streams ? lutra_streams_y : 0);
  }
  lutra_parallelize(threadpool, run_pieces, &job, grouping->elements, job.piece_length,
                    cost_of(op->step.kernel));
  return lutra_status_success;
}
