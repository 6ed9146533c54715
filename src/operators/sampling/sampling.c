// The public calls of sample.
#include <math.h>

#include "src/core/operator.h"
#include "src/operators/sampling/sampler.h"
#include "src/platform/float_env.h"
#include "src/platform/stack.h"

enum { logits_tensor, draws_tensor, tokens_tensor, workspace_tensor, tensor_count };

static const struct lutra_tensor_role roles[tensor_count] = {
    {.name = "logits"}, {.name = "draws"}, {"tokens", .is_output = true}, LUTRA_WORKSPACE_ROLE};

// A failed run must write no token. Up to this many are buffered on the stack until every row has
// proved valid. A larger batch is checked in a pass of its own.
enum { most_buffered_tokens = lutra_has_small_stack ? 64 : 512 };

struct sample {
  struct lutra_operator base;
  // From create.
  struct lutra_sampler sampler;
  // From reshape.
  struct lutra_sampler_plan plan;
};

static const struct lutra_family family = {
    "a sample", sizeof(struct sample), {tensor_count, roles, NULL}};

// Not inlined, so that it stays within the default floating-point environment.
__attribute__((noinline)) static enum lutra_status check_sampling(
    const struct lutra_sampling* sampling) {
  LUTRA_RETURN_IF_ERROR(check_pointer("sampling", sampling));
  if (!(sampling->temperature >= 0 && sampling->temperature < INFINITY))
    return LUTRA_FAIL(invalid_parameter,
                      "sampling->temperature is %g; it must be finite and not negative",
                      sampling->temperature);
  if (!(sampling->top_p >= 0 && sampling->top_p <= 1))
    return LUTRA_FAIL(invalid_parameter, "sampling->top_p is %g; it must be from 0 to 1",
                      sampling->top_p);
  if (!(sampling->min_p >= 0 && sampling->min_p <= 1))
    return LUTRA_FAIL(invalid_parameter, "sampling->min_p is %g; it must be from 0 to 1",
                      sampling->min_p);
  return lutra_status_success;
}

static enum lutra_status init(struct sample* op, enum lutra_datatype datatype,
                              const struct lutra_sampling* sampling, uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(check_datatype("datatype", datatype, lutra_floats));
  LUTRA_RETURN_IF_ERROR(check_no_flags(flags));
  const struct lutra_float_env saved = enter_default_float_env();
  const enum lutra_status status = check_sampling(sampling);
  if (status == lutra_status_success) {
    lutra_prepare_sampler(&op->sampler, &op->base.target, datatype, sampling);
    op->base.kernel_name = op->sampler.softmax.kernel_name;
  }
  leave_default_float_env(saved);
  return status;
}

// This looks at the bits, since a comparison could raise a flag.
static enum lutra_status check_draws(size_t count, const float* draws) {
  for (size_t i = 0; i < count; i++) {
    if (float_bits(draws[i]) >= float_bits(1) && float_bits(draws[i]) != float_bits(-0.0f))
      return LUTRA_FAIL(invalid_parameter, "draws[%zu] is %g; it must be at least 0 and below 1", i,
                        draws[i]);
  }
  return lutra_status_success;
}

static enum lutra_status sample_into(const struct sample* op, void* tokens,
                                     pthreadpool_t threadpool) {
  atomic_size_t invalid = SIZE_MAX;
  const struct lutra_sampler_job job = {&op->sampler, &op->plan, &invalid};
  char* const addresses[lutra_most_axis_tensors] = {op->base.addresses[logits_tensor],
                                                    op->base.addresses[draws_tensor], tokens};
  lutra_run_axis(&op->plan.axis, &op->base.target, addresses, op->base.addresses[workspace_tensor],
                 lutra_sample_rows, &job, threadpool);
  if (invalid == SIZE_MAX) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter, "row %zu of logits has a NaN, +inf or no finite logit",
                    (size_t)invalid);
}

// Not inlined, to keep its array out of the eager call's frame.
__attribute__((noinline)) static enum lutra_status run(const struct lutra_operator* base,
                                                       pthreadpool_t threadpool) {
  const struct sample* op = (const struct sample*)base;
  const size_t rows = base->output_shape.extents[0];
  LUTRA_RETURN_IF_ERROR(check_draws(rows, (const float*)op->base.addresses[draws_tensor]));
  int32_t buffered[most_buffered_tokens];
  LUTRA_RETURN_IF_ERROR(
      sample_into(op, rows <= most_buffered_tokens ? buffered : NULL, threadpool));
  if (rows > most_buffered_tokens)
    return sample_into(op, op->base.addresses[tokens_tensor], threadpool);
  memcpy(op->base.addresses[tokens_tensor], buffered, rows * sizeof *buffered);
  return lutra_status_success;
}

__attribute__((noinline)) static enum lutra_status reshape(struct sample* op, size_t batch_size,
                                                           size_t channels, size_t stride,
                                                           pthreadpool_t threadpool) {
  if (stride < channels)
    return LUTRA_FAIL(invalid_parameter, "stride is %zu; it must be at least channels, %zu", stride,
                      channels);
  if (batch_size != 0 && (channels == 0 || channels > INT32_MAX))
    return LUTRA_FAIL(invalid_parameter, "channels is %zu; it must be from 1 to 2^31 - 1",
                      channels);
  const struct lutra_shape shape = {1, {batch_size}};
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  LUTRA_RETURN_IF_ERROR(measure_rows(&next, logits_tensor, size_of(op->sampler.datatype),
                                     batch_size, channels, stride));
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, draws_tensor, sizeof(float), &shape));
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, tokens_tensor, sizeof(int32_t), &shape));
  if (batch_size != 0) {
    struct lutra_sampler_plan plan;
    LUTRA_RETURN_IF_ERROR(lutra_plan_sampler(&op->sampler, batch_size, channels, stride, &plan,
                                             &next.workspace_size, threadpool));
    op->plan = plan;
  }
  lutra_commit_reshape(&next, &shape, run);
  return lutra_status_success;
}

enum lutra_status lutra_create_sample_nc(enum lutra_datatype datatype,
                                         const struct lutra_sampling* sampling, uint32_t flags,
                                         lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(op, init((struct sample*)op, datatype, sampling, flags), op_out);
}

enum lutra_status lutra_reshape_sample_nc(lutra_operator_t op, size_t batch_size, size_t channels,
                                          size_t stride, size_t* workspace_size,
                                          pthreadpool_t threadpool) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  LUTRA_RETURN_IF_ERROR(check_pointer("workspace_size", workspace_size));
  return report_workspace(op, reshape((struct sample*)op, batch_size, channels, stride, threadpool),
                          workspace_size);
}

enum lutra_status lutra_setup_sample_nc(lutra_operator_t op, void* workspace, const void* logits,
                                        const float* draws, int32_t* tokens) {
  return lutra_setup_operator(op, &family, (const void* const[]){logits, draws, tokens, workspace});
}

enum lutra_status lutra_run_sample_nc(enum lutra_datatype datatype,
                                      const struct lutra_sampling* sampling, uint32_t flags,
                                      size_t batch_size, size_t channels, size_t stride,
                                      const void* logits, const float* draws, int32_t* tokens,
                                      pthreadpool_t threadpool) {
  struct sample op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  LUTRA_RETURN_IF_ERROR(init(&op, datatype, sampling, flags));
  LUTRA_RETURN_IF_ERROR(reshape(&op, batch_size, channels, stride, threadpool));
  return lutra_run_once(&op.base, (const void*[]){logits, draws, tokens, NULL}, threadpool);
}
