#include "src/operators/sampling/sampler.h"

#include <float.h>
#include <math.h>

#include "src/operators/ordering/index_type.h"
#include "src/platform/stack.h"

enum {
  // A language model's first 64 tokens settle most draws, and cost little more than its first.
  first_attempt = 64,
  // As much as a frame can take.
  stack_scratch_size = lutra_has_small_stack ? 1792 : 3840,
  logits_tensor = 0,
  draws_tensor,
  tokens_tensor,
};

// Those of softmax, which takes most of the time where there is no top_k.
static const struct lutra_axis_costs costs = {8192, 16384, lutra_most_softmax_parts};

static double inverse_temperature(const struct lutra_sampling* sampling) {
  return sampling->temperature == 0 ? 1 : fmin(1 / (double)sampling->temperature, FLT_MAX);
}

void lutra_prepare_sampler(struct lutra_sampler* sampler, const struct lutra_target* target,
                           enum lutra_datatype datatype, const struct lutra_sampling* sampling) {
  sampler->datatype = datatype;
  sampler->sampling = *sampling;
  if (sampling->temperature == 0) sampler->sampling.top_k = 1;
  lutra_prepare_float_softmax(&sampler->softmax, target->features, datatype, lutra_datatype_invalid,
                              lutra_datatype_fp32, (float)inverse_temperature(sampling), 0);
  struct lutra_ordering* topk = &sampler->topk;
  topk->is_stable = topk->has_values = true;
  topk->index_type = lutra_choose_index_type(target, lutra_datatype_int32);
  lutra_choose_keys(&topk->keys, target, datatype, true, true);
  lutra_prepare_top_one(topk, datatype, true);
}

// Raises *size to the ordering's workspace.
static enum lutra_status add_attempt(const struct lutra_sampler* sampler, size_t kept,
                                     struct lutra_sampler_plan* plan, size_t* size,
                                     pthreadpool_t threadpool) {
  struct lutra_ordering* ordering = &plan->orderings[plan->attempts++];
  *ordering = sampler->topk;
  ordering->plan = (struct lutra_ordering_plan){.length = plan->axis.tensors[logits_tensor].length,
                                                .kept = kept};
  ordering->axis = (struct lutra_axis){.outer = 1, .inner = 1};
  size_t needed;
  LUTRA_RETURN_IF_ERROR(
      lutra_plan_ordering(ordering, plan->axis.workers == 1 ? threadpool : NULL, &needed));
  *size = size_max(*size, needed);
  return lutra_status_success;
}

enum lutra_status lutra_plan_sampler(const struct lutra_sampler* sampler, size_t batch_size,
                                     size_t channels, size_t stride,
                                     struct lutra_sampler_plan* plan, size_t* workspace_size,
                                     pthreadpool_t threadpool) {
  const size_t element_size = size_of(sampler->datatype), top_k = sampler->sampling.top_k;
  plan->axis = (struct lutra_axis){
      .outer = batch_size,
      .inner = 1,
      .tensors = {[logits_tensor] = {element_size, channels, stride, false, false},
                  [draws_tensor] = {sizeof(float), 1, 0, false, false},
                  [tokens_tensor] = {sizeof(int32_t), 1, 0, true, false}}};
  lutra_share_axis(&plan->axis, costs, threadpool);
  const size_t candidates = plan->candidates = top_k == 0 ? channels : size_min(top_k, channels);
  size_t size = chunk_scratch_size(candidates), total;
  plan->attempts = 0;
  // The softmax of the first top_k needs them all. That of a whole row needs no order.
  for (size_t kept = first_attempt;
       candidates == channels && kept <= lutra_most_selected && 4 * kept <= channels;
       kept *= lutra_most_selected / first_attempt)
    LUTRA_RETURN_IF_ERROR(add_attempt(sampler, kept, plan, &size, threadpool));
  LUTRA_RETURN_IF_ERROR(add_attempt(sampler, candidates, plan, &size, threadpool));
  if (!size_multiply_add(candidates, 12, size + (size_t)4 * 64, &total))
    return LUTRA_FAIL(invalid_parameter, "the size of the workspace overflows: channels is %zu",
                      channels);
  plan->values_offset = round_up(size, 64);
  plan->indices_offset = plan->values_offset + round_up(candidates * element_size, 64);
  plan->probabilities_offset = plan->indices_offset + round_up(candidates * sizeof(int32_t), 64);
  total = plan->probabilities_offset + round_up(candidates * sizeof(float), 64);
  plan->has_scratch_on_stack = total <= stack_scratch_size;
  return lutra_size_axis_workspace(&plan->axis, plan->has_scratch_on_stack ? 0 : total,
                                   workspace_size);
}

// ---- One row ----

// The tokens that have been put in order so far.
struct ranking {
  size_t count;
  bool is_complete;
  const int32_t* tokens;
  // By token, or else by rank.
  const float* probabilities;
  bool is_by_token;
};

static double probability_at(const struct ranking* ranking, size_t rank) {
  return ranking->probabilities[ranking->is_by_token ? (size_t)ranking->tokens[rank] : rank];
}

// Where a walk down the ranks has stopped.
struct prefix {
  size_t count;
  double sum;
  // False if it ran out of ranks before it had an answer.
  bool is_final;
};

// Stops once the sum has reached `enough`, or before a probability that is below `least`.
static struct prefix walk(const struct ranking* ranking, double enough, double least) {
  struct prefix prefix = {0, 0, true};
  do {
    if (prefix.count == ranking->count)
      return (struct prefix){prefix.count, prefix.sum, ranking->is_complete};
    const double probability = probability_at(ranking, prefix.count);
    if (probability < least) break;
    prefix.sum += probability;
    prefix.count++;
  } while (prefix.sum < enough);
  return prefix;
}

// The least double above one that is not negative.
static double next_up(double x) {
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  bits = (bits & INT64_MAX) + 1;
  memcpy(&x, &bits, sizeof x);
  return x;
}

// The token is the prefix's last. Without an answer, *missing is the least probability that the
// further ranks must have between them.
static struct prefix choose(const struct lutra_sampling* sampling, const struct ranking* ranking,
                            float draw, double* missing) {
  const double least = fmax(sampling->min_p * probability_at(ranking, 0), FLT_TRUE_MIN);
  double total = 1;
  if (sampling->top_p < 1 || sampling->min_p > 0) {
    const struct prefix kept =
        walk(ranking, sampling->top_p < 1 ? sampling->top_p : INFINITY, least);
    *missing = sampling->min_p > 0 ? 0 : sampling->top_p - kept.sum;
    if (!kept.is_final) return kept;
    total = kept.sum;
  }
  const struct prefix chosen = walk(ranking, next_up(draw * total), least);
  *missing = draw * total - chosen.sum;
  return chosen;
}

static void order(const struct lutra_sampler_plan* plan, size_t attempt, char* logits,
                  char* scratch, pthreadpool_t threadpool) {
  char* const addresses[lutra_most_axis_tensors] = {
      [lutra_ordering_input] = logits,
      [lutra_ordering_values] = attempt == 0 ? scratch + plan->values_offset : NULL,
      [lutra_ordering_indices] = scratch + plan->indices_offset};
  lutra_run_ordering(&plan->orderings[attempt], addresses, scratch, threadpool);
}

// `magnitude` is at least that of the greatest logit.
static void find_probabilities(const struct lutra_sampler_job* job, const char* logits,
                               float magnitude, char* scratch, pthreadpool_t threadpool) {
  const struct lutra_sampler_plan* plan = job->plan;
  struct lutra_float_softmax softmax = job->sampler->softmax;
  // The greatest logit must stay finite. At such a scale, only its equals have any probability.
  if ((double)softmax.scale * magnitude > 0x1p120) softmax.scale = 0x1p120f / magnitude;
  const struct lutra_softmax_tile tile = {.rows = {.count = 1,
                                                   .length = plan->candidates,
                                                   .a = logits,
                                                   .y = scratch + plan->probabilities_offset},
                                          .width = plan->candidates,
                                          .scratch = scratch,
                                          .weighs_in_output = true,
                                          .parts = plan->axis.parts,
                                          .threadpool = threadpool};
  lutra_run_float_softmax(&softmax, &tile);
}

// Returns -1 for an invalid row. Without a draw, any other gets its first token.
static int32_t sample_row(const struct lutra_sampler_job* job, char* logits, const float* draw,
                          char* scratch, pthreadpool_t threadpool) {
  const struct lutra_sampler_plan* plan = job->plan;
  const enum lutra_datatype datatype = job->sampler->datatype;
  const char* values = scratch + plan->values_offset;
  struct ranking ranking = {.tokens = (const int32_t*)(scratch + plan->indices_offset),
                            .probabilities = (const float*)(scratch + plan->probabilities_offset),
                            .is_by_token = plan->attempts > 1};
  order(plan, 0, logits, scratch, threadpool);
  // NaN is the greatest value, so the first tells whether the row is valid.
  const uint32_t magnitude =
      (size_of(datatype) == 2 ? (uint32_t) * (const any16*)values << 16 : *(const any32*)values) &
      INT32_MAX;
  if (magnitude >= infinity_in_top_bits(datatype)) return -1;
  if (draw == NULL || plan->candidates == 1) return ranking.tokens[0];
  find_probabilities(job, ranking.is_by_token ? logits : values,
                     datatype == lutra_datatype_fp16 ? 0x1p16f : float_from_bits(magnitude),
                     scratch, threadpool);
  for (size_t attempt = 0;; order(plan, attempt, logits, scratch, threadpool)) {
    ranking.count = plan->orderings[attempt].plan.kept;
    ranking.is_complete = ++attempt == plan->attempts;
    double missing;
    const struct prefix prefix = choose(&job->sampler->sampling, &ranking, *draw, &missing);
    if (prefix.is_final) return ranking.tokens[prefix.count - 1];
    // No later token is more probable than the last, so the next attempt may be bound to fail.
    const double further = (double)(plan->orderings[attempt].plan.kept - ranking.count);
    if (further * probability_at(&ranking, ranking.count - 1) < missing)
      attempt = plan->attempts - 1;
  }
}

static void note_invalid_row(atomic_size_t* first, size_t row) {
  for (size_t seen = *first; row < seen && !atomic_compare_exchange_weak(first, &seen, row);) {
  }
}

// Not inlined, to leave the scratch a frame of its own.
__attribute__((noinline)) static void sample_rows(const struct lutra_sampler_job* job,
                                                  const struct lutra_axis_rows* rows,
                                                  char* scratch) {
  int32_t* tokens = (int32_t*)rows->data[tokens_tensor];
  for (size_t i = 0; i < rows->count; i++) {
    const float* draw = tokens == NULL ? NULL : (const float*)rows->data[draws_tensor] + i;
    const int32_t token =
        sample_row(job, rows->data[logits_tensor] + i * rows->pitches[logits_tensor], draw, scratch,
                   rows->threadpool);
    if (token < 0) {
      note_invalid_row(job->first_invalid_row, rows->first + i);
      return;
    }
    if (tokens != NULL) tokens[i] = token;
  }
}

// Not inlined, since the ordering of long rows needs this stack itself.
__attribute__((noinline)) static void sample_short_rows(const struct lutra_sampler_job* job,
                                                        const struct lutra_axis_rows* rows) {
  _Alignas(64) float stack[stack_scratch_size / sizeof(float)];
  sample_rows(job, rows, (char*)stack);
}

void lutra_sample_rows(const void* context, const struct lutra_axis_rows* rows) {
  const struct lutra_sampler_job* job = context;
  if (job->plan->has_scratch_on_stack) {
    sample_short_rows(job, rows);
  } else {
    sample_rows(job, rows, rows->scratch);
  }
}
