// Checks a fused operator's arguments and builds its graph. Each step's kernel is chosen by the
// code of the separate operator, so that the two give the same bits.
#include "src/operators/fused/graph.h"

#include "microkernels/binary/kernels.h"
#include "src/core/checks.h"
#include "src/core/names.h"
#include "src/engine/tile.h"
#include "src/operators/binary/binary_step.h"
#include "src/operators/binary/scalar_operand.h"
#include "src/operators/select/select.h"
#include "src/operators/unary/unary_step.h"

static enum lutra_status check_count(const char* name, const char* item, size_t count, int most) {
  if (count == 0) return LUTRA_FAIL(invalid_parameter, "%s is 0; it must be at least 1", name);
  if (count <= (size_t)most) return lutra_status_success;
  return LUTRA_FAIL(unsupported_parameter,
                    "%s %d is past the limit: %s is %zu; it must be at most %d", item, most, name,
                    count, most);
}

// A step's quantization cannot be NULL, so a scale of 0 says that fp8 has none.
static const struct lutra_quantization_params* given_quantization(
    enum lutra_datatype datatype, const struct lutra_quantization_params* quantization) {
  return is_small_float(datatype) && float_bits(quantization->scale) == 0 ? NULL : quantization;
}

static enum lutra_status check_input(const struct lutra_fused_input* input, uint32_t types) {
  struct lutra_quantization_params checked;
  LUTRA_RETURN_IF_ERROR(check_datatype("datatype", input->datatype, types));
  return lutra_check_quantization("quantization", input->datatype,
                                  given_quantization(input->datatype, &input->quantization),
                                  &checked);
}

enum lutra_status lutra_check_fused(const struct lutra_fused* fused) {
  LUTRA_RETURN_IF_ERROR(
      check_count("num_inputs", "input", fused->num_inputs, LUTRA_FUSED_MAX_INPUTS));
  LUTRA_RETURN_IF_ERROR(check_count("num_steps", "step", fused->num_steps, LUTRA_FUSED_MAX_STEPS));
  LUTRA_RETURN_IF_ERROR(
      check_count("num_outputs", "output", fused->num_outputs, LUTRA_FUSED_MAX_OUTPUTS));
  LUTRA_RETURN_IF_ERROR(check_pointer("inputs", fused->inputs));
  LUTRA_RETURN_IF_ERROR(check_pointer("steps", fused->steps));
  LUTRA_RETURN_IF_ERROR(check_pointer("outputs", fused->outputs));
  for (size_t i = 0; i < fused->num_inputs; i++)
    LUTRA_RETURN_IF_ERROR(
        lutra_blame("input", i, check_input(&fused->inputs[i], lutra_movable_types)));
  for (size_t i = 0; i < fused->num_outputs; i++) {
    if (fused->outputs[i] - fused->num_inputs >= fused->num_steps) {
      return LUTRA_FAIL(invalid_parameter,
                        "outputs[%zu] is %" PRIu32 "; it must be a step's value, from %zu to %zu",
                        i, fused->outputs[i], fused->num_inputs,
                        fused->num_inputs + fused->num_steps - 1);
    }
  }
  return lutra_status_success;
}

struct value {
  enum lutra_datatype datatype;
  const struct lutra_quantization_params* quantization;
  // Its one element, if it is a constant.
  const void* constant;
};

static enum lutra_status check_operand(const char* name, uint32_t operand, size_t own) {
  if (operand < own) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter,
                    "%s is %" PRIu32 "; the step makes value %zu, and may read only earlier ones",
                    name, operand, own);
}

static enum lutra_status make_constant(const struct lutra_fused_step* given,
                                       const struct lutra_target* target, struct lutra_step* step) {
  LUTRA_RETURN_IF_ERROR(check_input(
      &(struct lutra_fused_input){given->datatype, given->quantization}, lutra_fusable_types));
  LUTRA_RETURN_IF_ERROR(check_pointer("constant", given->constant));
  step->kernel = sized_tile_kernel(target, lutra_tile_fill, size_of(given->datatype));
  step->params.constant = 0;
  memcpy(&step->params.constant, given->constant, size_of(given->datatype));
  return lutra_status_success;
}

static enum lutra_status make_unary(const struct lutra_fused_step* given, const struct value* a,
                                    struct value* y, const struct lutra_target* target,
                                    struct lutra_node* node) {
  if (y->datatype == lutra_datatype_invalid)
    y->datatype = lutra_default_unary_output(given->unary, a->datatype);
  LUTRA_RETURN_IF_ERROR(check_datatype("datatype", y->datatype, lutra_fusable_types));
  const struct lutra_unary unary = {given->unary,
                                    a->datatype,
                                    y->datatype,
                                    &given->params,
                                    given_quantization(a->datatype, a->quantization),
                                    given_quantization(y->datatype, y->quantization),
                                    given->flags};
  return lutra_make_unary_step(&node->step, target, &unary, SIZE_MAX);
}

// Checks that a and b have one datatype and that y has `result`, which is also its default.
static enum lutra_status check_binary_datatypes(const struct value* a, const struct value* b,
                                                struct value* y, enum lutra_datatype result) {
  if (y->datatype == lutra_datatype_invalid) y->datatype = result;
  if (b->datatype == a->datatype && y->datatype == result) return lutra_status_success;
  return LUTRA_FAIL(
      invalid_parameter,
      "a is %s, b is %s and datatype is %s; this step takes one datatype and gives %s, so "
      "convert first",
      lutra_datatype_name(a->datatype), lutra_datatype_name(b->datatype),
      lutra_datatype_name(y->datatype), lutra_datatype_name(result));
}

static enum lutra_status make_binary(const struct lutra_fused_step* given,
                                     const struct value values[], struct value* y,
                                     const struct lutra_target* target, struct lutra_node* node) {
  const struct value *a = &values[given->a], *b = &values[given->b];
  const struct lutra_binary_descriptor* descriptor = lutra_describe_binary(given->binary);
  const bool gives_bool = descriptor != NULL && descriptor->gives_bool;
  LUTRA_RETURN_IF_ERROR(
      check_binary_datatypes(a, b, y, gives_bool ? lutra_datatype_bool : a->datatype));
  const struct lutra_binary binary = {given->binary,   a->datatype,     a->quantization,
                                      b->quantization, y->quantization, given->flags};
  bool swaps;
  LUTRA_RETURN_IF_ERROR(lutra_make_binary_step(&node->step, target, &binary, &swaps));
  if (b->constant != NULL && lutra_may_specialize(&node->step, target))
    lutra_try_specializing(&node->step, target, b->constant);
  if (count_inputs(node->step.kernel) == 2) {
    memset(node->operands, (int)(swaps ? given->b : given->a), sizeof node->operands);
    node->operands[1] = (uint8_t)(swaps ? given->a : given->b);
  }
  return lutra_status_success;
}

static enum lutra_status make_select(const struct lutra_fused_step* given, struct value values[],
                                     size_t own, const struct lutra_target* target,
                                     struct lutra_node* node) {
  const uint32_t condition = given->params.select.condition;
  LUTRA_RETURN_IF_ERROR(check_operand("params.select.condition", condition, own));
  if (values[condition].datatype != lutra_datatype_bool) {
    return LUTRA_FAIL(invalid_parameter,
                      "the condition is %s; it must be bool, so convert or compare first",
                      lutra_datatype_name(values[condition].datatype));
  }
  const enum lutra_datatype datatype = values[given->a].datatype;
  LUTRA_RETURN_IF_ERROR(
      check_binary_datatypes(&values[given->a], &values[given->b], &values[own], datatype));
  LUTRA_RETURN_IF_ERROR(
      check_input(&(struct lutra_fused_input){datatype, given->quantization}, lutra_fusable_types));
  node->step.kernel = select_kernel(target, datatype);
  memcpy(node->operands,
         (const uint8_t[]){(uint8_t)condition, (uint8_t)given->a, (uint8_t)given->b},
         sizeof node->operands);
  return lutra_status_success;
}

// Fills in the node and values[own]. The earlier values are filled in already.
static enum lutra_status make_step(const struct lutra_fused_step* given, struct value values[],
                                   size_t own, const struct lutra_target* target,
                                   struct lutra_node* node) {
  static const char* const kinds[] = {[lutra_step_kind_unary] = "unary",
                                      [lutra_step_kind_binary] = "binary",
                                      [lutra_step_kind_constant] = "constant",
                                      [lutra_step_kind_select] = "select"};
  LUTRA_RETURN_IF_ERROR(lutra_check_enumerator("kind", given->kind, LUTRA_NAMES(kinds)));
  const bool is_constant = given->kind == lutra_step_kind_constant;
  struct value* y = &values[own];
  *y = (struct value){given->datatype, &given->quantization, is_constant ? given->constant : NULL};
  memset(node->operands, (int)(is_constant ? own : given->a), sizeof node->operands);
  if (is_constant) return make_constant(given, target, &node->step);
  LUTRA_RETURN_IF_ERROR(check_operand("a", given->a, own));
  if (given->kind == lutra_step_kind_unary)
    return make_unary(given, &values[given->a], y, target, node);
  LUTRA_RETURN_IF_ERROR(check_operand("b", given->b, own));
  if (given->kind == lutra_step_kind_binary) return make_binary(given, values, y, target, node);
  return make_select(given, values, own, target, node);
}

enum lutra_status lutra_build_graph(const struct lutra_fused* fused,
                                    const struct lutra_target* target, struct lutra_graph* graph) {
  struct value values[lutra_most_values];
  graph->inputs = fused->num_inputs;
  graph->values = fused->num_inputs + fused->num_steps;
  graph->output_count = fused->num_outputs;
  for (size_t i = 0; i < fused->num_outputs; i++) graph->outputs[i] = (uint8_t)fused->outputs[i];
  for (size_t own = 0; own < graph->values; own++) {
    if (own < graph->inputs) {
      values[own] =
          (struct value){fused->inputs[own].datatype, &fused->inputs[own].quantization, NULL};
    } else {
      const size_t i = own - graph->inputs;
      LUTRA_RETURN_IF_ERROR(lutra_blame(
          "step", i, make_step(&fused->steps[i], values, own, target, &graph->nodes[i])));
    }
    // NOLINTNEXTLINE(clang-analyzer-core.*): lutra_blame passes a failure on.
    graph->element_sizes[own] = (uint8_t)size_of(values[own].datatype);
  }
  for (size_t i = 0; i < fused->num_outputs; i++)
    graph->copies[i].kernel =
        sized_tile_kernel(target, lutra_tile_copy, graph->element_sizes[graph->outputs[i]]);
  return lutra_status_success;
}
