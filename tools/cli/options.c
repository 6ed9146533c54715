#include "tools/cli/options.h"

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
    if (word[0] == '-') {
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

// Each of these two reads a number and the spaces round it, and says whether there was one.
static bool take_float(const char** at, float* value) {
  char* end;
  errno = 0;
  *value = strtof(*at, &end);
  const bool is_number = end != *at && !(errno == ERANGE && isinf(*value));
  *at = end + strspn(end, " \t\r\n");
  return is_number;
}

static bool take_integer(const char** at, long min, long max, long* value) {
  char* end;
  errno = 0;
  *value = strtol(*at, &end, 10);
  const bool is_number = end != *at && errno == 0 && *value >= min && *value <= max;
  *at = end + strspn(end, " \t\r\n");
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

enum lutra_datatype datatype_option(struct options* options, enum option_id id,
                                    enum lutra_datatype otherwise) {
  static const char* const numpy_names[] = {"",     "float32", "float16", "bfloat16", "int32",
                                            "int8", "uint8",   "int64",   "float64"};
  const char* text = text_option(options, id);
  if (text == NULL) return otherwise;
  for (int datatype = lutra_datatype_fp32; datatype <= lutra_datatype_fp64; datatype++) {
    if (strcasecmp(text, lutra_datatype_name(datatype)) == 0 ||
        strcasecmp(text, numpy_names[datatype]) == 0)
      return datatype;
  }
  die("%s is \"%s\"; it must be %s", option_names[id], text,
      id == option_index_type ? "int32, int64, fp32 or fp64"
                              : "fp32, fp16, bf16, int32, qint8 or quint8");
}

static bool is_known(const char* name) { return strcmp(name, "unknown") != 0; }

int choice_option(struct options* options, enum option_id id, const char* (*name_of)(int),
                  int otherwise) {
  const char* text = text_option(options, id);
  if (text == NULL) return otherwise;
  char list[80];
  for (int i = 0, length = 0; is_known(name_of(i)); i++) {
    if (strcasecmp(text, name_of(i)) == 0) return i;
    const char* separator = is_known(name_of(i + 1)) ? ", " : " or ";
    length += sprintf(list + length, "%s%s", i == 0 ? "" : separator, name_of(i));
  }
  die("%s is \"%s\"; it must be %s", option_names[id], text, list);
}

int32_t axis_option(struct options* options, int32_t otherwise) {
  return (int32_t)integer_option(options, option_axis, otherwise, INT32_MIN, INT32_MAX);
}

// In the order of the flags' bits.
static const char* arithmetic_name(int index) {
  return (const char* const[]){"default", "tvm", "executorch", "tflite", "onnx", "unknown"}[index];
}

uint32_t arithmetic_option(struct options* options) {
  return 1u << choice_option(options, option_arithmetic, arithmetic_name, 0) >> 1;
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
