#include "tools/cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tools/cli/die.h"

static const char* const option_names[option_count] = {
    [option_output] = "--output",
    [option_input_type] = "--input-type",
    [option_output_type] = "--output-type",
    [option_input_quantization] = "--input-quantization",
    [option_output_quantization] = "--output-quantization",
    [option_arithmetic] = "--arithmetic",
    [option_min] = "--min",
    [option_max] = "--max",
    [option_alpha] = "--alpha",
    [option_negative_slope] = "--negative-slope",
    [option_axis] = "--axis",
    [option_scheme] = "--scheme",
    [option_threads] = "--threads",
    [option_order] = "--order",
    [option_k] = "--k",
    [option_indices] = "--indices",
    [option_index_type] = "--index-type",
    [option_side] = "--side",
    [option_mode] = "--mode",
    [option_batch_dims] = "--batch-dims",
};

// Unlike getopt_long, this takes no abbreviation, which a later option could make ambiguous.
static enum option_id find_option(const char* word, size_t length) {
  if (length == 2 && word[1] == 'o') return option_output;
  for (int id = 0; id < option_count; id++) {
    if (strlen(option_names[id]) == length && strncmp(word, option_names[id], length) == 0)
      return id;
  }
  die("there is no option %.*s; see lutra --help", (int)length, word);
}

static void add_value(struct options* options, enum option_id id, const char* value) {
  size_t given = 0;
  while (given < max_inputs && options->values[id][given] != NULL) given++;
  if (given == (id == option_input_quantization ? max_inputs : 1))
    die("%s is given too often", option_names[id]);
  options->values[id][given] = value;
}

struct options parse_options(int argc, char** argv) {
  struct options options = {0};
  for (int i = 0; i < argc; i++) {
    const char* word = argv[i];
    if (word[0] == '-' && word[1] != '\0') {
      const size_t length = strcspn(word, "=");
      const enum option_id id = find_option(word, length);
      if (word[length] == '\0' && ++i == argc) die("%s needs a value", word);
      add_value(&options, id, word[length] == '=' ? word + length + 1 : argv[i]);
    } else if (options.operator_name == NULL) {
      options.operator_name = word;
    } else {
      if (options.input_count == max_inputs) die("%s is one input too many", word);
      options.inputs[options.input_count++] = word;
    }
  }
  if (options.operator_name == NULL) die("run needs an operator; lutra info lists them");
  return options;
}

void refuse_unused_options(const struct options* options) {
  for (int id = 0; id < option_count; id++) {
    if (options->values[id][0] != NULL && !options->is_used[id]) {
      die("%s does not apply to %s with these datatypes", option_names[id], options->operator_name);
    }
  }
  if (options->input_count < max_inputs &&
      options->values[option_input_quantization][options->input_count] != NULL) {
    die("--input-quantization is given more often than there are inputs");
  }
}

const char* text_option(struct options* options, enum option_id id) {
  options->is_used[id] = true;
  return options->values[id][0];
}

static const char* past_spaces(const char* text) {
  while (isspace((unsigned char)*text)) text++;
  return text;
}

// Each of these two reads a number and the spaces round it, and says whether there was one.
static bool take_float(const char** at, float* value) {
  char* end;
  errno = 0;
  *value = strtof(*at, &end);
  const bool is_number = end != *at && !(errno == ERANGE && isinf(*value));
  *at = past_spaces(end);
  return is_number;
}

static bool take_integer(const char** at, long min, long max, long* value) {
  char* end;
  errno = 0;
  *value = strtol(*at, &end, 10);
  const bool is_number = end != *at && errno == 0 && *value >= min && *value <= max;
  *at = past_spaces(end);
  return is_number;
}

float float_option(struct options* options, enum option_id id, float otherwise) {
  const char* text = text_option(options, id);
  const char* at = text;
  if (text != NULL && (!take_float(&at, &otherwise) || *at != '\0')) {
    die("%s is \"%s\"; it must be a number that fits fp32, such as -0.5", option_names[id], text);
  }
  return otherwise;
}

long integer_option(struct options* options, enum option_id id, long otherwise, long min,
                    long max) {
  const char* text = text_option(options, id);
  const char* at = text;
  if (text != NULL && (!take_integer(&at, min, max, &otherwise) || *at != '\0')) {
    die("%s is \"%s\"; it must be a whole number from %ld to %ld", option_names[id], text, min,
        max);
  }
  return otherwise;
}

// Like a number, a name may have spaces round it.
static const struct choice* find_choice(const struct choice* choices, const char* text) {
  text = past_spaces(text);
  for (const struct choice* choice = choices; choice->name != NULL; choice++) {
    const size_t length = strlen(choice->name);
    if (strncasecmp(text, choice->name, length) == 0 && *past_spaces(text + length) == '\0')
      return choice;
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
      {0},
  };
  const char* text = text_option(options, id);
  if (text == NULL) return otherwise;
  const struct choice* datatype = find_choice(datatypes, text);
  if (datatype != NULL) return datatype->value;
  die("%s is \"%s\"; it must be %s", option_names[id], text,
      id == option_index_type ? "int32, int64, fp32 or fp64"
                              : "fp32, fp16, bf16, int32, qint8 or quint8");
}

int choice_option(struct options* options, enum option_id id, const struct choice* choices,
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
  die("%s is \"%s\"; it must be %s", option_names[id], text, list);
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

struct lutra_quantization_params quantization_option(struct options* options, enum option_id id,
                                                     size_t input, enum lutra_datatype datatype) {
  struct lutra_quantization_params params = {0};
  if (datatype != lutra_datatype_qint8 && datatype != lutra_datatype_quint8) return params;
  const char* text = text_option(options, id);
  if (text == NULL)
    die("%s needs %s SCALE,ZERO_POINT", lutra_datatype_name(datatype), option_names[id]);
  if (options->values[id][input] != NULL) text = options->values[id][input];

  const char* at = text;
  long integers[3] = {0};
  size_t count = 0;
  bool is_valid = take_float(&at, &params.scale);
  for (; is_valid && count < 3 && *at == ','; count++) {
    at++;
    is_valid = take_integer(&at, INT32_MIN, INT32_MAX, &integers[count]);
  }
  if (!is_valid || *at != '\0' || count % 2 == 0) {
    die("%s is \"%s\"; it must be SCALE,ZERO_POINT or SCALE,ZERO_POINT,MIN,MAX, such as 0.05,-3",
        option_names[id], text);
  }
  params.zero_point = (int32_t)integers[0];
  params.quant_min = (int32_t)integers[1];
  params.quant_max = (int32_t)integers[2];
  return params;
}
