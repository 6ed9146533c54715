#include "tools/cli/operators.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tools/cli/die.h"
#include "tools/cli/operator_hints.h"

struct tensor allocate_output(lutra_operator_t op, enum lutra_datatype datatype) {
  size_t rank, shape[LUTRA_MAX_DIMS];
  die_unless_success(lutra_operator_output_shape(op, &rank, shape));
  return tensor_allocate(datatype, rank, shape);
}

void convert_tensor(struct tensor* tensor, enum lutra_datatype datatype, uint32_t flags,
                    pthreadpool_t pool) {
  if (tensor->datatype == datatype) return;
  const struct tensor converted = tensor_allocate(datatype, tensor->rank, tensor->shape);
  const struct lutra_quantization_params unit = {.scale = 1};
  const size_t n = tensor_elements(tensor);
  die_unless_success(lutra_run_unary_elementwise_nc(lutra_unary_convert, tensor->datatype, datatype,
                                                    NULL, &unit, &unit, flags, 1, n, n, n, pool,
                                                    tensor->data, converted.data));
  free(tensor->data);
  *tensor = converted;
}

void run_and_delete(lutra_operator_t op, pthreadpool_t pool) {
  die_unless_success(lutra_run_operator(op, pool));
  lutra_delete_operator(op);
}

static const char* reduce_name(int type) { return lutra_reduce_operator_name(type); }
static const char* binary_name(int type) { return lutra_binary_operator_name(type); }
static const char* unary_name(int type) { return lutra_unary_operator_name(type); }

enum { one_or_more = 0 };

static const struct family {
  // The operator's name, or the family's if it has `member_name`.
  const char* name;
  size_t input_count;
  const char* inputs;
  run_fn* run;
  // `run` gets the number of the member that was named, or else `type`.
  const char* (*member_name)(int type);
  int type;
} families[] = {
    {"unary", 1, "IN.npy", .run = run_unary, .member_name = unary_name},
    {"binary", 2, "A.npy B.npy", .run = run_binary, .member_name = binary_name},
    {"reductions", 1, "IN.npy", .run = run_reduce, .member_name = reduce_name},
    {"lut", 2, "IN.npy TABLE.npy", .run = run_lut},
    {"convert_per_channel", 2, "IN.npy QUANTIZATION.npy", .run = run_per_channel},
    {"choose_quantization", 1, "IN.npy", .run = run_choose_quantization},
    {"convert_blockwise", 2, "IN.npy SCALES.npy", .run = run_blockwise},
    {"quantize_rows", 1, "IN.npy", .run = run_quantize_rows},
    {"quantize_blocks", 1, "IN.npy", .run = run_quantize_blocks},
    {"dequantize_blocks", 1, "BLOCKS.npy", .run = run_dequantize_blocks},
    {"sort", 1, "IN.npy", .run = run_sort},
    {"argsort", 1, "IN.npy", .run = run_argsort},
    {"topk", 1, "IN.npy", .run = run_topk},
    {"searchsorted", 2, "SEQUENCE.npy VALUES.npy", .run = run_searchsorted},
    {"take", 2, "DATA.npy INDICES.npy", .run = run_take},
    {"select", 3, "CONDITION.npy A.npy B.npy", .run = run_select},
    {"slice", 1, "IN.npy", .run = run_slice},
    {"transpose", 1, "IN.npy", .run = run_transpose},
    {"pad", 1, "IN.npy", .run = run_pad},
    {"concatenate", one_or_more, "IN.npy...", .run = run_concatenate},
    {"cumsum", 1, "IN.npy", .run = run_cumsum},
    {"max_pool", 1, "IN.npy", .run = run_pooling, .type = lutra_pooling_max},
    {"average_pool", 1, "IN.npy", .run = run_pooling, .type = lutra_pooling_average},
    {"softmax", 1, "IN.npy", .run = run_softmax},
    {"log_softmax", 1, "IN.npy", .run = run_softmax, .type = LUTRA_FLAG_LOG},
    {"layer_norm", 1, "IN.npy", .run = run_norm, .type = lutra_norm_layer},
    {"rms_norm", 1, "IN.npy", .run = run_norm, .type = lutra_norm_rms},
    {"l2_norm", 1, "IN.npy", .run = run_norm, .type = lutra_norm_l2},
    {"rope", 3, "IN.npy COSINES.npy SINES.npy", .run = run_rope},
    {"sample", 2, "LOGITS.npy DRAWS.npy", .run = run_sample},
};

enum { family_count = sizeof families / sizeof families[0] };

// Returns NULL if the family has no operator of that number.
static const char* operator_name(const struct family* family, int type) {
  if (family->member_name == NULL) return type == 0 ? family->name : NULL;
  const char* name = family->member_name(type);
  return strcmp(name, "unknown") == 0 ? NULL : name;
}

void print_operators(void) {
  for (const struct family* family = families; family < families + family_count; family++) {
    printf("\n%s (%s)", family->name, family->inputs);
    int column = 80;
    for (int type = 0; family->member_name != NULL && operator_name(family, type) != NULL; type++) {
      if (column > 60) column = printf("\n ");
      column += printf(" %s", operator_name(family, type));
    }
  }
  printf("\n");
}

static _Noreturn void refuse_operator(const char* typed) {
  const char* hint = operator_hint(typed);
  for (const struct family* family = families; family < families + family_count; family++) {
    for (int type = 0; operator_name(family, type) != NULL; type++) {
      if (resembles(typed, operator_name(family, type))) hint = operator_name(family, type);
    }
  }
  if (hint != NULL) die("there is no operator \"%s\"; try %s", typed, hint);
  die("there is no operator \"%s\"; lutra info lists them", typed);
}

static void check_input_count(const struct options* options, const struct family* family) {
  const size_t count = options->input_count;
  if (family->input_count == one_or_more ? count != 0 : count == family->input_count) return;
  // In other frameworks, max and min also take two arrays.
  const char* hint = count == 2 ? operator_hint(options->operator_name) : NULL;
  die("%s takes %s, but the number of inputs is %zu%s%s", options->operator_name, family->inputs,
      count, hint == NULL ? "" : "; try ", hint == NULL ? "" : hint);
}

struct results run_operator(struct options* options, pthreadpool_t pool) {
  for (const struct family* family = families; family < families + family_count; family++) {
    for (int type = 0; operator_name(family, type) != NULL; type++) {
      if (strcasecmp(options->operator_name, operator_name(family, type)) != 0) continue;
      check_input_count(options, family);
      return family->run(options, family->member_name != NULL ? type : family->type, pool);
    }
  }
  refuse_operator(options->operator_name);
}
