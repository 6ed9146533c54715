// The public calls of attention.
#include "microkernels/attention/registry.h"
#include "src/core/operator.h"
#include "src/engine/gemm/floats.h"
#include "src/operators/attention/heads.h"

struct attention {
  struct lutra_operator base;
  struct lutra_attention_method method;
  // From reshape. The views are by tensor.
  struct lutra_attention_plan plan;
  struct lutra_view views[lutra_attention_tensors];
};

static const struct lutra_tensor_role roles[] = {{.name = "query"},
                                                 {.name = "key"},
                                                 {.name = "value"},
                                                 {.name = "mask"},
                                                 {"key_counts", .is_optional = true},
                                                 {"output", .is_output = true},
                                                 LUTRA_WORKSPACE_ROLE};

static void view_of(const void* owner, size_t tensor, struct lutra_view* view) {
  *view = ((const struct attention*)owner)->views[tensor];
}

static const struct lutra_family family = {
    "an attention", sizeof(struct attention), {lutra_attention_tensors + 1, roles, view_of}};

static const struct lutra_kernel* find(const struct attention* op,
                                       enum lutra_attention_operation operation,
                                       enum lutra_datatype a, enum lutra_datatype b,
                                       enum lutra_datatype y) {
  return find_attention_kernel(op->base.target.features,
                               (struct lutra_kernel_key){operation, 0, a, b, 0, y});
}

static enum lutra_status init(struct attention* op, const struct lutra_attention* given,
                              uint32_t flags) {
  const enum lutra_datatype none = lutra_datatype_invalid;
  LUTRA_RETURN_IF_ERROR(check_pointer("attention", given));
  LUTRA_RETURN_IF_ERROR(check_datatype("datatype", given->datatype, lutra_floats));
  LUTRA_RETURN_IF_ERROR(
      check_datatype("key_value_datatype", given->key_value_datatype, lutra_floats));
  if (given->mask_datatype != none)
    LUTRA_RETURN_IF_ERROR(
        check_datatype("mask_datatype", given->mask_datatype, lutra_floats | DATATYPE(bool)));
  // By its bits, since comparing a NaN can raise a flag.
  if ((float_bits(given->scale) & 0x7F800000) == 0x7F800000)
    return LUTRA_FAIL(invalid_parameter, "scale is not finite");
  LUTRA_RETURN_IF_ERROR(
      check_known_flags(flags, LUTRA_FLAG_CAUSAL, "attention takes only LUTRA_FLAG_CAUSAL"));
  const struct lutra_kernel* weights =
      find(op, lutra_attention_weights, lutra_datatype_fp32, given->mask_datatype, none);
  op->method = (struct lutra_attention_method){
      .given = *given,
      .is_causal = flags != 0,
      .query =
          (lutra_attention_query_fn*)find(op, lutra_attention_query, given->datatype, none, none)
              ->function,
      .tiles = (lutra_tiles_fn*)float_tiles_kernel(&op->base.target, given->key_value_datatype)
                   ->function,
      .weights = (lutra_attention_weights_fn*)weights->function,
      .totals =
          (lutra_attention_totals_fn*)find(op, lutra_attention_totals, none, none, none)->function,
      .result =
          (lutra_attention_result_fn*)find(op, lutra_attention_result, none, none, given->datatype)
              ->function};
  op->base.kernel_name = weights->name;
  return lutra_status_success;
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct attention* op = (const struct attention*)base;
  const int32_t* counts = (const int32_t*)base->addresses[lutra_key_counts];
  size_t most_keys = counts == NULL ? op->plan.keys : 0;
  for (size_t i = 0; counts != NULL && i < op->plan.batch_size; i++) {
    if (counts[i] < 0 || (size_t)counts[i] > op->plan.keys) {
      return LUTRA_FAIL(invalid_parameter,
                        "key_counts[%zu] is %" PRId32 "; it must be from 0 to the %zu keys", i,
                        counts[i], op->plan.keys);
    }
    most_keys = size_max(most_keys, (size_t)counts[i]);
  }
  lutra_attend(&op->plan, &op->method, &base->target, base->addresses, most_keys, threadpool);
  return lutra_status_success;
}

// ---- Reshape ----

struct shapes {
  struct lutra_reshape next;
  // By tensor.
  struct lutra_shape of[lutra_attention_tensors];
  struct lutra_view views[lutra_attention_tensors];
};

static enum lutra_status measure(struct shapes* shapes, size_t tensor, enum lutra_datatype datatype,
                                 const size_t* strides) {
  struct lutra_view* view = &shapes->views[tensor];
  loop_over_shape(&view->loops, &shapes->of[tensor]);
  LUTRA_RETURN_IF_ERROR(
      measure_strides(&shapes->next, tensor, size_of(datatype), &shapes->of[tensor],
                      (struct lutra_given_strides){.plain = strides}, view->strides));
  if (is_empty_tensor(&shapes->next, tensor)) memset(view->strides, 0, sizeof view->strides);
  if ((tensor == lutra_query || tensor == lutra_result) &&
      !is_empty_tensor(&shapes->next, tensor) && view->loops.extents[0] > 1 &&
      view->strides[0] != (ptrdiff_t)size_of(datatype)) {
    return LUTRA_FAIL(unsupported_parameter,
                      "the last stride of %s is %zu; its channels must be adjacent",
                      roles[tensor].name, strides[3]);
  }
  return lutra_status_success;
}

static enum lutra_status measure_input(struct shapes* shapes, size_t tensor,
                                       enum lutra_datatype datatype,
                                       const struct lutra_layout* layout) {
  static const char* const names[][2] = {{"query.num_dims", "query.shape"},
                                         {"key.num_dims", "key.shape"},
                                         {"value.num_dims", "value.shape"},
                                         {"mask.num_dims", "mask.shape"}};
  if (tensor == lutra_mask ? layout->num_dims > 4 : layout->num_dims != 4) {
    return LUTRA_FAIL(
        invalid_parameter, "%s is %zu; it must be %s", names[tensor][0], layout->num_dims,
        tensor == lutra_mask ? "at most 4" : "4, for [batch, heads, tokens, channels]");
  }
  LUTRA_RETURN_IF_ERROR(lutra_check_shape(names[tensor][0], names[tensor][1], layout->num_dims,
                                          layout->shape, &shapes->of[tensor]));
  return measure(shapes, tensor, datatype, layout->strides);
}

static enum lutra_status refuse_pair(const struct shapes* shapes, size_t a, size_t b,
                                     const char* rule) {
  return LUTRA_FAIL(invalid_parameter, "%s is [%s] and %s is [%s]; %s", roles[a].name,
                    lutra_describe_shape(&shapes->of[a]).text, roles[b].name,
                    lutra_describe_shape(&shapes->of[b]).text, rule);
}

static enum lutra_status check_shapes(const struct shapes* shapes) {
  const size_t *query = shapes->of[lutra_query].extents, *key = shapes->of[lutra_key].extents;
  if (!have_same_start(&shapes->of[lutra_key], &shapes->of[lutra_value], 3))
    return refuse_pair(shapes, lutra_key, lutra_value, "they may differ only in their channels");
  if (query[3] != key[3])
    return refuse_pair(shapes, lutra_query, lutra_key, "they must have the same channels");
  if (key[0] != query[0] && key[0] != 1)
    return refuse_pair(shapes, lutra_query, lutra_key,
                       "the keys' batch must be the queries', or 1");
  if (key[1] == 0 ? query[1] != 0 : query[1] % key[1] != 0)
    return refuse_pair(shapes, lutra_query, lutra_key,
                       "the query heads must be a multiple of the key heads");
  const struct lutra_shape scores = {4, {query[0], query[1], query[2], key[2]}};
  for (size_t d = 0; d < 4; d++) {
    const size_t extent = extent_from_end(&shapes->of[lutra_mask], d);
    if (extent == 1 || extent == extent_from_end(&scores, d)) continue;
    return LUTRA_FAIL(invalid_parameter, "mask is [%s]; it must broadcast to [%s]",
                      lutra_describe_shape(&shapes->of[lutra_mask]).text,
                      lutra_describe_shape(&scores).text);
  }
  return lutra_status_success;
}

static enum lutra_status reshape(struct attention* op,
                                 const struct lutra_attention_layouts* layouts,
                                 pthreadpool_t threadpool) {
  const struct lutra_attention* given = &op->method.given;
  LUTRA_RETURN_IF_ERROR(check_pointer("layouts", layouts));
  struct shapes shapes;
  begin_reshape(&shapes.next, &op->base);
  LUTRA_RETURN_IF_ERROR(measure_input(&shapes, lutra_query, given->datatype, &layouts->query));
  LUTRA_RETURN_IF_ERROR(
      measure_input(&shapes, lutra_key, given->key_value_datatype, &layouts->key));
  LUTRA_RETURN_IF_ERROR(
      measure_input(&shapes, lutra_value, given->key_value_datatype, &layouts->value));
  shapes.of[lutra_mask].rank = 0;
  shapes.views[lutra_mask] = shapes.views[lutra_key_counts] = (struct lutra_view){0};
  shapes.next.tensors[lutra_mask] = dense_tensor(1, 0);
  if (given->mask_datatype != lutra_datatype_invalid)
    LUTRA_RETURN_IF_ERROR(measure_input(&shapes, lutra_mask, given->mask_datatype, &layouts->mask));
  LUTRA_RETURN_IF_ERROR(check_shapes(&shapes));
  const size_t *query = shapes.of[lutra_query].extents, *value = shapes.of[lutra_value].extents;
  shapes.of[lutra_result] = (struct lutra_shape){4, {query[0], query[1], query[2], value[3]}};
  LUTRA_RETURN_IF_ERROR(measure(&shapes, lutra_result, given->datatype, layouts->output_strides));
  LUTRA_RETURN_IF_ERROR(measure_dense(&shapes.next, lutra_key_counts, sizeof(int32_t),
                                      &(struct lutra_shape){1, {query[0]}}));
  if (!is_empty_tensor(&shapes.next, lutra_result)) {
    struct lutra_attention_plan plan = {query[0], value[1], query[1] / value[1],       query[2],
                                        value[2], query[3], .value_channels = value[3]};
    for (size_t i = 0; i < lutra_attention_tensors; i++)
      memcpy(plan.strides[i], shapes.views[i].strides, sizeof *plan.strides);
    LUTRA_RETURN_IF_ERROR(
        lutra_plan_attention(&plan, &op->method, threadpool, &shapes.next.workspace_size));
    op->plan = plan;
  }
  memcpy(op->views, shapes.views, sizeof op->views);
  lutra_commit_reshape(&shapes.next, &shapes.of[lutra_result], run);
  return lutra_status_success;
}

static enum lutra_status check_mask(const struct attention* op, const void* mask) {
  if (mask == NULL || op->method.given.mask_datatype != lutra_datatype_invalid)
    return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter, "mask is not NULL, but the attention has no mask_datatype");
}

enum lutra_status lutra_create_attention_nhtc(const struct lutra_attention* attention,
                                              uint32_t flags, lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(op, init((struct attention*)op, attention, flags), op_out);
}

enum lutra_status lutra_reshape_attention_nhtc(lutra_operator_t op,
                                               const struct lutra_attention_layouts* layouts,
                                               size_t* workspace_size, pthreadpool_t threadpool) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  LUTRA_RETURN_IF_ERROR(check_pointer("workspace_size", workspace_size));
  return report_workspace(op, reshape((struct attention*)op, layouts, threadpool), workspace_size);
}

enum lutra_status lutra_setup_attention_nhtc(lutra_operator_t op, void* workspace,
                                             const void* query, const void* key, const void* value,
                                             const void* mask, const int32_t* key_counts,
                                             void* output) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  LUTRA_RETURN_IF_ERROR(check_mask((struct attention*)op, mask));
  return lutra_setup_operator(
      op, &family, (const void* const[]){query, key, value, mask, key_counts, output, workspace});
}

enum lutra_status lutra_run_attention_nhtc(const struct lutra_attention* attention, uint32_t flags,
                                           const struct lutra_attention_layouts* layouts,
                                           const void* query, const void* key, const void* value,
                                           const void* mask, const int32_t* key_counts,
                                           void* output, pthreadpool_t threadpool) {
  struct attention op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  LUTRA_RETURN_IF_ERROR(init(&op, attention, flags));
  LUTRA_RETURN_IF_ERROR(check_mask(&op, mask));
  LUTRA_RETURN_IF_ERROR(reshape(&op, layouts, threadpool));
  return lutra_run_once(
      &op.base, (const void*[]){query, key, value, mask, key_counts, output, NULL}, threadpool);
}
