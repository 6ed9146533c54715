#include "tools/cli/operators.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "tools/cli/die.h"
#include "tools/cli/npy.h"
#include "tools/cli/operator_hints.h"

struct tensor read_input(struct options* options, size_t index) {
  const char* path = options->inputs[index];
  const struct tensor input =
      npy_read(path, datatype_option(options, option_input_type, lutra_datatype_invalid));
  if (input.datatype == lutra_datatype_fp64)
    die("%s: it holds float64; pass --input-type fp32 to round it", path);
  if (input.datatype == lutra_datatype_int64)
    die("%s: it holds int64; pass --input-type int32 to narrow it", path);
  return input;
}

void read_two_inputs(struct options* options, struct tensor* a, struct tensor* b) {
  *a = read_input(options, 0);
  *b = read_input(options, 1);
  if (a->datatype != b->datatype) {
    die("%s holds %s and %s holds %s; they must have one datatype", options->inputs[0],
        lutra_datatype_name(a->datatype), options->inputs[1], lutra_datatype_name(b->datatype));
  }
}

struct tensor allocate_output(lutra_operator_t op, enum lutra_datatype datatype) {
  size_t rank, shape[LUTRA_MAX_DIMS];
  die_unless_success(lutra_operator_output_shape(op, &rank, shape));
  return tensor_allocate(datatype, rank, shape);
}

static const char* binary_name(int type) { return lutra_binary_operator_name(type); }
static const char* unary_name(int type) { return lutra_unary_operator_name(type); }

static const struct family {
  // The operator's name, or the family's if it has `member_name`.
  const char* name;
  const char* (*member_name)(int type);
  size_t input_count;
  const char* inputs;
  run_fn* run;
} families[] = {
    {"unary", unary_name, 1, "IN.npy", run_unary},
    {"binary", binary_name, 2, "A.npy B.npy", run_binary},
    {"lut", NULL, 2, "IN.npy TABLE.npy", run_lut},
    {"convert_per_channel", NULL, 2, "IN.npy QUANTIZATION.npy", run_per_channel},
    {"choose_quantization", NULL, 1, "IN.npy", run_choose_quantization},
    {"sort", NULL, 1, "IN.npy", run_sort},
    {"argsort", NULL, 1, "IN.npy", run_argsort},
    {"topk", NULL, 1, "IN.npy", run_topk},
    {"searchsorted", NULL, 2, "SEQUENCE.npy VALUES.npy", run_searchsorted},
    {"take", NULL, 2, "DATA.npy INDICES.npy", run_take},
};

enum { family_count = sizeof families / sizeof families[0] };

// NULL past the last.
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

struct results run_operator(struct options* options, pthreadpool_t pool) {
  for (const struct family* family = families; family < families + family_count; family++) {
    for (int type = 0; operator_name(family, type) != NULL; type++) {
      if (strcasecmp(options->operator_name, operator_name(family, type)) != 0) continue;
      if (options->input_count != family->input_count) {
        die("%s takes %s, but the number of inputs is %zu", options->operator_name, family->inputs,
            options->input_count);
      }
      return family->run(options, type, pool);
    }
  }
  refuse_operator(options->operator_name);
}
