#include "src/operators/sampling/sampler.h"

#include <float.h>
#include <math.h>

#include "src/engine/atomic_min.h"
#include "src/operators/ordering/index_type.h"
#include "src/platform/stack.h"

enum {
  // Most draws fall within a language model's 64 likeliest tokens, and finding those costs little
  // more than finding one.
  first_attempt = 64,
  // A worker's scratch is on its stack if it has no more bytes than this.
  stack_scratch_size = lutra_has_small_stack ? 1792 : 3840,
};

// These are softmax's, since that takes most of the time where there is no top_k.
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

// Plans a topk of `kept` tokens, and raises *size to the workspace that it needs.
static enum lutra_status add_attempt(const struct lutra_sampler* sampler, size_t kept,
                                     struct lutra_sampler_plan* plan, size_t* size,
                                     pthreadpool_t threadpool) {
  struct lutra_ordering* ordering = &plan->orderings[plan->attempts++];
  *ordering = sampler->topk;
  ordering->plan = (struct lutra_ordering_plan){
      .length = plan->axis.tensors[lutra_sample_logits].length, .kept = kept};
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
      .most_on_stack = stack_scratch_size,
      .tensors = {[lutra_sample_logits] = {element_size, channels, stride, false, false},
                  [lutra_sample_draws] = {sizeof(float), 1, 0, false, false},
                  [lutra_sample_tokens] = {sizeof(int32_t), 1, 0, true, false}}};
  lutra_share_axis(&plan->axis, costs, threadpool);
  const size_t candidates = plan->candidates = top_k == 0 ? channels : size_min(top_k, channels);
  size_t size = chunk_scratch_size(candidates);
  plan->attempts = 0;
  // With a top_k, the softmax needs all those tokens at once. The softmax of a whole row needs no
  // order, so then it may be enough to rank a few tokens.
  for (size_t kept = first_attempt;
       candidates == channels && kept <= lutra_most_selected && 4 * kept <= channels;
       kept *= lutra_most_selected / first_attempt)
    LUTRA_RETURN_IF_ERROR(add_attempt(sampler, kept, plan, &size, threadpool));
  LUTRA_RETURN_IF_ERROR(add_attempt(sampler, candidates, plan, &size, threadpool));
  size_t total = 0;
  carve(&total, size, 1);
  plan->values_offset = carve(&total, candidates, element_size);
  plan->indices_offset = carve(&total, candidates, sizeof(int32_t));
  plan->probabilities_offset = carve(&total, candidates, sizeof(float));
  return lutra_size_axis_workspace(&plan->axis, total, workspace_size);
}

// ---- One row ----

// The tokens that have been put in order so far.
struct ranking {
  size_t count;
  bool is_complete;
  const int32_t* tokens;
  // Indexed by token if is_by_token, and otherwise by rank.
  const float* probabilities;
  bool is_by_token;
};

static double probability_at(const struct ranking* ranking, size_t rank) {
  return ranking->probabilities[ranking->is_by_token ? (size_t)ranking->tokens[rank] : rank];
}

// The first `count` tokens of a ranking, and the sum of their probabilities.
struct prefix {
  size_t count;
  double sum;
  // False if it ran out of ranks before it had an answer.
  bool is_final;
};

// Stops once the sum has reached `enough`, or before a probability that is below `least`.
static struct prefix take_prefix(const struct ranking* ranking, double enough, double least) {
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

// The next double above x, which is not negative.
static double next_up(double x) {
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  bits = (bits & INT64_MAX) + 1;
  memcpy(&x, &bits, sizeof x);
  return x;
}

// The drawn token is the last of the prefix. If the prefix is not final, *missing is how much more
// probability the tokens after it must supply, at least.
static struct prefix choose(const struct lutra_sampling* sampling, const struct ranking* ranking,
                            float draw, double* missing) {
  const double least = fmax(sampling->min_p * probability_at(ranking, 0), FLT_TRUE_MIN);
  double total = 1;
  if (sampling->top_p < 1 || sampling->min_p > 0) {
    const struct prefix kept =
        take_prefix(ranking, sampling->top_p < 1 ? sampling->top_p : INFINITY, least);
    *missing = sampling->min_p > 0 ? 0 : sampling->top_p - kept.sum;
    if (!kept.is_final) return kept;
    total = kept.sum;
  }
  const struct prefix chosen = take_prefix(ranking, next_up(draw * total), least);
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

// Returns -1 for an invalid row. If `draw` is NULL, it only checks that the row is valid.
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
    // No later token is more probable than the last one ranked. If that shows that the next attempt
    // cannot supply what is missing, skip to the full sort.
    const double further = (double)(plan->orderings[attempt].plan.kept - ranking.count);
    if (further * probability_at(&ranking, ranking.count - 1) < missing)
      attempt = plan->attempts - 1;
  }
}

void lutra_sample_rows(const void* context, const struct lutra_axis_rows* rows) {
  const struct lutra_sampler_job* job = context;
  int32_t* tokens = (int32_t*)rows->data[lutra_sample_tokens];
  for (size_t i = 0; i < rows->count; i++) {
    const float* draw = tokens == NULL ? NULL : (const float*)rows->data[lutra_sample_draws] + i;
    const int32_t token =
        sample_row(job, rows->data[lutra_sample_logits] + i * rows->pitches[lutra_sample_logits],
                   draw, rows->scratch, rows->threadpool);
    if (token < 0) {
      lower_to(job->first_invalid_row, rows->first + i);
      return;
    }
    if (tokens != NULL) tokens[i] = token;
  }
}
