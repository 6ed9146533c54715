#include "tools/cli/inputs.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "tools/cli/die.h"
#include "tools/cli/npy.h"
#include "tools/cli/number.h"

static bool is_file(const char* word) {
  struct stat status;
  return stat(word, &status) == 0 && !S_ISDIR(status.st_mode);
}

bool stands_for_number(const char* word) { return is_number(word) && !is_file(word); }

struct tensor read_operand(const char* word, enum lutra_datatype file_datatype,
                           enum lutra_datatype number_datatype) {
  if (stands_for_number(word)) return number_tensor(word, number_datatype);
  if (resembles_number(word) && !is_file(word))
    die("%s is neither a file nor a number such as -1.5", word);
  return npy_read(word, file_datatype);
}

void check_same_datatype(const char* a_word, const struct tensor* a, const char* b_word,
                         const struct tensor* b) {
  if (a->datatype == b->datatype) return;
  die("%s holds %s and %s holds %s; they must have one datatype", a_word,
      lutra_datatype_name(a->datatype), b_word, lutra_datatype_name(b->datatype));
}

// The datatype of operands that are all numbers.
static enum lutra_datatype usual_datatype(const char* const* words, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (!is_truth(words[i])) return lutra_datatype_fp32;
  }
  return lutra_datatype_bool;
}

void read_alike(struct options* options, const char* const* words, size_t count,
                struct tensor* tensors) {
  const enum lutra_datatype asked =
      datatype_option(options, option_input_type, lutra_datatype_invalid);
  const enum lutra_datatype datatype =
      asked != lutra_datatype_invalid ? asked : usual_datatype(words, count);
  // The first file, if there is one, gives its datatype to the numbers.
  size_t first_file = 0;
  while (first_file < count && stands_for_number(words[first_file])) first_file++;
  if (first_file == count) first_file = 0;
  tensors[first_file] = read_operand(words[first_file], asked, datatype);
  for (size_t i = 0; i < count; i++) {
    if (i == first_file) continue;
    tensors[i] = read_operand(words[i], asked, tensors[first_file].datatype);
    check_same_datatype(words[first_file], &tensors[first_file], words[i], &tensors[i]);
  }
}

struct tensor read_data(struct options* options) {
  struct tensor data;
  read_alike(options, options->inputs, 1, &data);
  return data;
}

static void refuse_float64(const char* word, const struct tensor* tensor) {
  if (tensor->datatype == lutra_datatype_fp64)
    die("%s: it holds float64; pass --input-type fp32 to round it", word);
}

struct tensor read_input(struct options* options, size_t index) {
  struct tensor input;
  read_alike(options, options->inputs + index, 1, &input);
  refuse_float64(options->inputs[index], &input);
  return input;
}

void read_two_inputs(struct options* options, struct tensor* a, struct tensor* b) {
  struct tensor both[2];
  read_alike(options, options->inputs, 2, both);
  *a = both[0];
  *b = both[1];
  refuse_float64(options->inputs[stands_for_number(options->inputs[0])], a);
}

struct shape_text {
  char text[tensor_max_rank * 22 + 1];
};

static struct shape_text format_shape(size_t rank, const size_t* shape) {
  struct shape_text result = {""};
  for (size_t i = 0, length = 0; i < rank; i++)
    length += (size_t)sprintf(result.text + length, "%s%zu", i == 0 ? "" : ", ", shape[i]);
  return result;
}

void check_shape(const char* word, const struct tensor* tensor, size_t rank, const size_t* shape,
                 const char* meaning) {
  if (tensor->rank == rank && memcmp(tensor->shape, shape, rank * sizeof *shape) == 0) return;
  die("%s: its shape is [%s], but must be [%s]: %s", word,
      format_shape(tensor->rank, tensor->shape).text, format_shape(rank, shape).text, meaning);
}
