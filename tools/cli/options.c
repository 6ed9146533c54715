#include "tools/cli/options.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "tools/cli/die.h"
#include "tools/cli/number.h"
#include "tools/cli/scan.h"

static const struct {
  const char* name;
  // It takes no value.
  bool is_switch;
} known[option_count] = {
    [option_output] = {.name = "--output"},
    [option_input_type] = {.name = "--input-type"},
    [option_output_type] = {.name = "--output-type"},
    [option_input_quantization] = {.name = "--input-quantization"},
    [option_output_quantization] = {.name = "--output-quantization"},
    [option_arithmetic] = {.name = "--arithmetic"},
    [option_min] = {.name = "--min"},
    [option_max] = {.name = "--max"},
    [option_alpha] = {.name = "--alpha"},
    [option_negative_slope] = {.name = "--negative-slope"},
    [option_axis] = {.name = "--axis"},
    [option_scheme] = {.name = "--scheme"},
    [option_block_size] = {.name = "--block-size"},
    [option_zero_points] = {.name = "--zero-points"},
    [option_scale_type] = {.name = "--scale-type"},
    [option_format] = {.name = "--format"},
    [option_parameters] = {.name = "--parameters"},
    [option_threads] = {.name = "--threads"},
    [option_order] = {.name = "--order"},
    [option_k] = {.name = "--k"},
    [option_indices] = {.name = "--indices"},
    [option_index_type] = {.name = "--index-type"},
    [option_side] = {.name = "--side"},
    [option_mode] = {.name = "--mode"},
    [option_batch_dims] = {.name = "--batch-dims"},
    [option_slice] = {.name = "--slice"},
    [option_permutation] = {.name = "--permutation"},
    [option_padding] = {.name = "--padding"},
    [option_padding_before] = {.name = "--padding-before"},
    [option_padding_after] = {.name = "--padding-after"},
    [option_value] = {.name = "--value"},
    [option_window] = {.name = "--window"},
    [option_stride] = {.name = "--stride"},
    [option_dilation] = {.name = "--dilation"},
    [option_scale] = {.name = "--scale"},
    [option_mask] = {.name = "--mask"},
    [option_epsilon] = {.name = "--epsilon"},
    [option_weight] = {.name = "--weight"},
    [option_bias] = {.name = "--bias"},
    [option_residual] = {.name = "--residual"},
    [option_sum] = {.name = "--sum"},
    [option_temperature] = {.name = "--temperature"},
    [option_top_k] = {.name = "--top-k"},
    [option_top_p] = {.name = "--top-p"},
    [option_min_p] = {.name = "--min-p"},
    [option_truncate] = {.name = "--truncate", .is_switch = true},
    [option_no_saturation] = {.name = "--no-saturation", .is_switch = true},
    [option_zero_k_is_empty] = {.name = "--zero-k-is-empty", .is_switch = true},
    [option_keep_dims] = {.name = "--keep-dims", .is_switch = true},
    [option_ceil_mode] = {.name = "--ceil-mode", .is_switch = true},
    [option_count_padding] = {.name = "--count-padding", .is_switch = true},
    [option_causal] = {.name = "--causal", .is_switch = true},
    [option_masked_rows_zero] = {.name = "--masked-rows-zero", .is_switch = true},
    [option_interleaved] = {.name = "--interleaved", .is_switch = true},
};

// Unlike getopt_long, this takes no abbreviation, which a later option could make ambiguous.
static enum option_id find_option(const char* word, size_t length) {
  if (length == 2 && word[1] == 'o') return option_output;
  for (int id = 0; id < option_count; id++) {
    if (strlen(known[id].name) == length && strncmp(word, known[id].name, length) == 0) return id;
  }
  die("there is no option %.*s; see lutra --help", (int)length, word);
}

static void add_value(struct options* options, enum option_id id, const char* value) {
  size_t given = 0;
  while (given < max_repeats && options->values[id][given] != NULL) given++;
  if (given == (id == option_input_quantization ? max_repeats : 1))
    die("%s is given too often", known[id].name);
  options->values[id][given] = value;
}

struct options parse_options(int argc, char** argv) {
  struct options options = {.inputs = allocate_or_die((size_t)argc * sizeof(const char*))};
  for (int i = 0; i < argc; i++) {
    const char* word = argv[i];
    if (word[0] == '-' && word[1] != '\0' && !is_number(word) && !resembles_number(word)) {
      const size_t length = strcspn(word, "=");
      const enum option_id id = find_option(word, length);
      const bool has_value = word[length] == '=';
      if (known[id].is_switch && has_value) die("%s takes no value", known[id].name);
      if (!known[id].is_switch && !has_value && ++i == argc) die("%s needs a value", word);
      add_value(&options, id, has_value ? word + length + 1 : argv[i]);
    } else if (options.operator_name == NULL) {
      options.operator_name = word;
    } else {
      options.inputs[options.input_count++] = word;
    }
  }
  if (options.operator_name == NULL) die("run needs an operator; lutra info lists them");
  return options;
}

void refuse_unused_options(const struct options* options) {
  for (int id = 0; id < option_count; id++) {
    if (is_given(options, id) && !options->is_used[id]) {
      die("%s does not apply to %s with these datatypes", known[id].name, options->operator_name);
    }
  }
  if (options->input_count < max_repeats &&
      options->values[option_input_quantization][options->input_count] != NULL) {
    die("--input-quantization is given more often than there are inputs");
  }
}

const char* text_option(struct options* options, enum option_id id) {
  options->is_used[id] = true;
  return options->values[id][0];
}

bool switch_option(struct options* options, enum option_id id) {
  return text_option(options, id) != NULL;
}

float float_option(struct options* options, enum option_id id, float otherwise) {
  const char* text = text_option(options, id);
  const char* at = text;
  if (text != NULL && (!take_float(&at, &otherwise) || *at != '\0')) {
    die("%s is \"%s\"; it must be a number that fits fp32, such as -0.5", known[id].name, text);
  }
  return otherwise;
}

int64_t integer_option(struct options* options, enum option_id id, int64_t otherwise, int64_t min,
                       int64_t max) {
  const char* text = text_option(options, id);
  const char* at = text;
  if (text != NULL && (!take_integer(&at, min, max, &otherwise) || *at != '\0')) {
    die("%s is \"%s\"; it must be a whole number from %" PRId64 " to %" PRId64, known[id].name,
        text, min, max);
  }
  return otherwise;
}

struct integer_list {
  int64_t min, max;
  struct integers found;
};

static bool take_listed_integer(const char** at, void* context) {
  struct integer_list* list = context;
  return list->found.count < tensor_max_rank &&
         take_integer(at, list->min, list->max, &list->found.each[list->found.count++]);
}

struct integers integers_option(struct options* options, enum option_id id, int64_t min,
                                int64_t max) {
  const char* text = text_option(options, id);
  struct integer_list list = {min, max, {.is_given = text != NULL}};
  if (text != NULL && !scan_list(text, take_listed_integer, &list)) {
    die("%s is \"%s\"; it must be whole numbers from %" PRId64 " to %" PRId64
        ", with commas between",
        known[id].name, text, min, max);
  }
  return list.found;
}

bool sizes_option(struct options* options, enum option_id id, size_t count, size_t* sizes) {
  const struct integers given = integers_option(options, id, 0, INT32_MAX);
  if (!given.is_given) return false;
  if (given.count != 1 && given.count != count) {
    die("%s has %zu numbers; it takes one, or one for each of %zu axes", known[id].name,
        given.count, count);
  }
  for (size_t i = 0; i < count; i++) sizes[i] = (size_t)given.each[given.count == 1 ? 0 : i];
  return true;
}

bool padding_options(struct options* options, size_t count, size_t* before, size_t* after) {
  const bool has_before = sizes_option(options, option_padding_before, count, before),
             has_after = sizes_option(options, option_padding_after, count, after);
  if (!is_given(options, option_padding)) return has_before || has_after;
  if (has_before || has_after)
    die("--padding sets both sides, so it cannot go with --padding-before or --padding-after");
  sizes_option(options, option_padding, count, before);
  return sizes_option(options, option_padding, count, after);
}

// A list of these ends in one with no name.
struct choice {
  const char* name;
  int value;
};

static const struct choice* find_choice(const struct choice* choices, const char* text) {
  for (const struct choice* choice = choices; choice->name != NULL; choice++) {
    if (is_word(text, choice->name)) return choice;
  }
  return NULL;
}

enum lutra_datatype datatype_option(struct options* options, enum option_id id,
                                    enum lutra_datatype otherwise) {
  // Lutra's name and NumPy's.
  static const struct choice datatypes[] = {
      {"fp32", lutra_datatype_fp32},
      {"float32", lutra_datatype_fp32},
      {"fp16", lutra_datatype_fp16},
      {"float16", lutra_datatype_fp16},
      {"bf16", lutra_datatype_bf16},
      {"bfloat16", lutra_datatype_bf16},
      {"fp64", lutra_datatype_fp64},
      {"float64", lutra_datatype_fp64},
      {"qint8", lutra_datatype_qint8},
      {"int8", lutra_datatype_qint8},
      {"quint8", lutra_datatype_quint8},
      {"uint8", lutra_datatype_quint8},
      {"int32", lutra_datatype_int32},
      {"int64", lutra_datatype_int64},
      {"qint16", lutra_datatype_qint16},
      {"int16", lutra_datatype_qint16},
      {"qint4", lutra_datatype_qint4},
      {"int4", lutra_datatype_qint4},
      {"quint4", lutra_datatype_quint4},
      {"uint4", lutra_datatype_quint4},
      {"fp8_e4m3", lutra_datatype_fp8_e4m3},
      {"float8_e4m3fn", lutra_datatype_fp8_e4m3},
      {"fp8_e5m2", lutra_datatype_fp8_e5m2},
      {"float8_e5m2", lutra_datatype_fp8_e5m2},
      {"fp4_e2m1", lutra_datatype_fp4_e2m1},
      {"float4_e2m1fn", lutra_datatype_fp4_e2m1},
      {"qint32", lutra_datatype_qint32},
      {"bool", lutra_datatype_bool},
      {0},
  };
  const char* text = text_option(options, id);
  if (text == NULL) return otherwise;
  const struct choice* datatype = find_choice(datatypes, text);
  if (datatype != NULL) return datatype->value;
  die("%s is \"%s\"; it must be %s", known[id].name, text,
      id == option_index_type ? "int32, int64, fp32 or fp64"
                              : "fp32, fp16, bf16, int32, int64, bool, qint8, quint8, qint16, "
                                "qint32, qint4, quint4, fp8_e4m3, fp8_e5m2 or fp4_e2m1");
}

static int choice_option(struct options* options, enum option_id id, const struct choice* choices,
                         int otherwise) {
  const char* text = text_option(options, id);
  if (text == NULL) return otherwise;
  const struct choice* chosen = find_choice(choices, text);
  if (chosen != NULL) return chosen->value;
  char list[200] = "";
  for (const struct choice* choice = choices; choice->name != NULL; choice++) {
    const char* separator = choice == choices ? "" : choice[1].name == NULL ? " or " : ", ";
    const size_t length = strlen(list);
    (void)snprintf(list + length, sizeof list - length, "%s%s", separator, choice->name);
  }
  die("%s is \"%s\"; it must be %s", known[id].name, text, list);
}

int enumerator_option(struct options* options, enum option_id id, const char* (*name_of)(int),
                      int otherwise) {
  enum { most_choices = 32 };
  struct choice choices[most_choices + 1] = {{0}};
  for (int i = 0; i < most_choices && strcmp(name_of(i), "unknown") != 0; i++)
    choices[i] = (struct choice){name_of(i), i};
  return choice_option(options, id, choices, otherwise);
}

int32_t axis_option(struct options* options, int32_t otherwise) {
  return (int32_t)integer_option(options, option_axis, otherwise, INT32_MIN, INT32_MAX);
}

uint32_t arithmetic_option(struct options* options) {
  static const struct choice flags[] = {
      {"default", 0},
      {"tvm", LUTRA_FLAG_ARITHMETIC_TVM},
      {"executorch", LUTRA_FLAG_ARITHMETIC_EXECUTORCH},
      {"tflite", LUTRA_FLAG_ARITHMETIC_TFLITE},
      {"onnx", LUTRA_FLAG_ARITHMETIC_ONNX},
      {0},
  };
  return (uint32_t)choice_option(options, option_arithmetic, flags, 0);
}

uint32_t saturation_option(struct options* options, enum lutra_datatype output) {
  const bool is_fp8 = output == lutra_datatype_fp8_e4m3 || output == lutra_datatype_fp8_e5m2;
  return is_fp8 && switch_option(options, option_no_saturation) ? LUTRA_FLAG_NO_SATURATION : 0;
}

struct lutra_quantization_params quantization_option(struct options* options, enum option_id id,
                                                     size_t input, enum lutra_datatype datatype) {
  struct lutra_quantization_params params = {.scale = 1};
  if (!is_code_datatype(datatype) && !(is_small_float(datatype) && is_given(options, id)))
    return params;
  const char* text = text_option(options, id);
  if (text == NULL)
    die("%s needs %s SCALE,ZERO_POINT", lutra_datatype_name(datatype), known[id].name);
  if (options->values[id][input] != NULL) text = options->values[id][input];

  const char* at = text;
  int64_t integers[3] = {0};
  size_t count = 0;
  bool is_valid = take_float(&at, &params.scale);
  for (; is_valid && count < 3 && *at == ','; count++) {
    at++;
    is_valid = take_integer(&at, INT32_MIN, INT32_MAX, &integers[count]);
  }
  if (!is_valid || *at != '\0' || count % 2 == 0) {
    die("%s is \"%s\"; it must be SCALE,ZERO_POINT or SCALE,ZERO_POINT,MIN,MAX, such as 0.05,-3",
        known[id].name, text);
  }
  params.zero_point = (int32_t)integers[0];
  params.quant_min = (int32_t)integers[1];
  params.quant_max = (int32_t)integers[2];
  return params;
}
