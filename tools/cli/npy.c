#include "tools/cli/npy.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tools/cli/die.h"
#include "tools/cli/npy_header.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "only '>' is taken to need a swap");

static const char magic[] = "\x93NUMPY";
enum { magic_size = sizeof magic - 1, max_header_size = 1 << 20 };

static const char* const type_codes[] = {
    [lutra_datatype_fp32] = "f4",
    [lutra_datatype_fp16] = "f2",
    [lutra_datatype_bf16] = "u2",
    [lutra_datatype_int32] = "i4",
    [lutra_datatype_qint8] = "i1",
    [lutra_datatype_quint8] = "u1",
    [lutra_datatype_int64] = "i8",
    [lutra_datatype_fp64] = "f8",
    [lutra_datatype_bool] = "b1",
    [lutra_datatype_qint16] = "i2",
    // These share a dtype with an earlier one, and so a file is read as them only on request.
    [lutra_datatype_qint32] = "i4",
    [lutra_datatype_qint4] = "i1",
    [lutra_datatype_quint4] = "u1",
    [lutra_datatype_fp8_e4m3] = "u1",
    [lutra_datatype_fp8_e5m2] = "u1",
    [lutra_datatype_fp4_e2m1] = "u1",
};

static void read_exactly(FILE* file, const char* path, void* data, size_t size, const char* part) {
  if (fread(data, 1, size, file) == size) return;
  if (ferror(file)) die("%s: %s", path, strerror(errno));
  die("%s: the file is cut short within its %s", path, part);
}

// A pipe has no size to check, so the memory grows only as the bytes arrive. A zero follows them.
static char* read_growing(FILE* file, const char* path, size_t size, size_t first_read,
                          const char* part) {
  char* data = NULL;
  size_t done = 0;
  do {
    const size_t most = done == 0 ? first_read : done,
                 step = size - done < most ? size - done : most;
    data = reallocate_or_die(data, done + step + 1);
    read_exactly(file, path, data + done, step, part);
    done += step;
  } while (done != size);
  data[size] = '\0';
  return data;
}

static struct npy_header read_header(FILE* file, const char* path) {
  char start[magic_size] = {0};
  if (fread(start, 1, magic_size, file) == 0)
    die("%s: %s", path, ferror(file) ? strerror(errno) : "the file is empty");
  if (memcmp(start, "PK", 2) == 0)
    die("%s: this is a zip archive such as .npz; save one array with numpy.save", path);
  if (memcmp(start, magic, magic_size) != 0)
    die("%s: this is not a .npy file; save the array with numpy.save", path);
  uint8_t version[2];
  read_exactly(file, path, version, sizeof version, "header");
  if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
    die("%s: .npy format %d.%d is unknown; 1.0, 2.0 and 3.0 are read", path, version[0],
        version[1]);
  }
  uint32_t size = 0;
  read_exactly(file, path, &size, version[0] == 1 ? 2 : 4, "header");
  if (size > max_header_size)
    die("%s: its header claims %" PRIu32 " bytes; the limit is %d", path, size, max_header_size);
  char* text = read_growing(file, path, size, npy_first_read, "header");
  struct npy_header header;
  const char* fault = npy_parse_header(text, &header);
  if (fault != NULL) die("%s: %s", path, fault);
  free(text);
  return header;
}

static enum lutra_datatype stored_datatype(const char* path, const char* descr,
                                           enum lutra_datatype wanted) {
  const char* code = descr + strspn(descr, "<>|=");
  if (strcmp(code, "u2") == 0 || strcmp(code, "V2") == 0) {
    if (wanted == lutra_datatype_bf16) return wanted;
    die("%s: its dtype is '%s'; if that is bfloat16 bits, pass --input-type bf16", path, descr);
  }
  if (wanted != lutra_datatype_invalid && strcmp(code, type_codes[wanted]) == 0) return wanted;
  // This is how NumPy saves the one-byte types of ml_dtypes.
  if (strcmp(code, "V1") == 0 || strcmp(code, "f1") == 0) {
    if (is_small_float(wanted) || lutra_datatype_bits(wanted) == 4) return wanted;
    die("%s: its dtype is '%s'; say which that is with --input-type, such as fp8_e4m3 or qint4",
        path, descr);
  }
  for (size_t datatype = 0; datatype < sizeof type_codes / sizeof type_codes[0]; datatype++) {
    if (type_codes[datatype] != NULL && strcmp(code, type_codes[datatype]) == 0)
      return (enum lutra_datatype)datatype;
  }
  die("%s: its dtype is '%s'; use astype for float32, float16, int32, int64, bool, int16, int8 or "
      "uint8",
      path, descr);
}

// Returns false for the likes of a pipe, which is found short only by reading it.
static bool check_remaining(FILE* file, const char* path, size_t size) {
  struct stat status;
  if (fstat(fileno(file), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  const intmax_t remaining = status.st_size - ftello(file);
  if ((uintmax_t)remaining != size) {
    die("%s: its header describes %zu bytes of data, but %jd follow: %s", path, size, remaining,
        (uintmax_t)remaining < size ? "the file is cut short"
                                    : "there is more than one array in it, or it is damaged");
  }
  return true;
}

static void swap_bytes(char* data, size_t size, size_t element_size) {
  for (char* element = data; element < data + size; element += element_size) {
    for (size_t low = 0, high = element_size - 1; low < high; low++, high--) {
      const char byte = element[low];
      element[low] = element[high];
      element[high] = byte;
    }
  }
}

static void reorder_from_fortran(struct tensor* tensor) {
  const struct tensor ordered = tensor_allocate(tensor->datatype, tensor->rank, tensor->shape);
  const size_t size = lutra_datatype_size(tensor->datatype), elements = tensor_elements(tensor);
  for (size_t from = 0; from < elements; from++) {
    size_t to = 0;
    for (size_t d = 0, rest = from; d < tensor->rank; rest /= tensor->shape[d++]) {
      to = to * tensor->shape[d] + rest % tensor->shape[d];
    }
    memcpy((char*)ordered.data + to * size, (const char*)tensor->data + from * size, size);
  }
  free(tensor->data);
  *tensor = ordered;
}

static bool can_narrow(enum lutra_datatype stored, enum lutra_datatype wanted) {
  return (stored == lutra_datatype_fp64 && wanted == lutra_datatype_fp32) ||
         (stored == lutra_datatype_int64 && wanted == lutra_datatype_int32);
}

static void narrow(struct tensor* tensor, const char* path, enum lutra_datatype wanted) {
  if (!can_narrow(tensor->datatype, wanted)) {
    die("%s: it holds %s, which cannot be read as %s; the convert operator changes datatypes", path,
        lutra_datatype_name(tensor->datatype), lutra_datatype_name(wanted));
  }
  const struct tensor narrowed = tensor_allocate(wanted, tensor->rank, tensor->shape);
  const size_t elements = tensor_elements(tensor);
  for (size_t i = 0; i < elements; i++) {
    if (wanted == lutra_datatype_fp32) {
      ((float*)narrowed.data)[i] = (float)((const double*)tensor->data)[i];
      continue;
    }
    const int64_t value = ((const int64_t*)tensor->data)[i];
    if (value != (int32_t)value)
      die("%s: element %zu, %" PRId64 ", does not fit int32", path, i, value);
    ((int32_t*)narrowed.data)[i] = (int32_t)value;
  }
  free(tensor->data);
  *tensor = narrowed;
}

// ml_dtypes leaves a negative int4's upper half 0.
static void check_four_bits(const struct tensor* tensor, const char* path, bool is_raw) {
  uint8_t* bytes = tensor->data;
  const bool is_signed = tensor->datatype == lutra_datatype_qint4;
  for (size_t i = 0, count = tensor_elements(tensor); i < count; i++) {
    if (is_raw && is_signed && bytes[i] >> 3 == 1) bytes[i] |= 0xF0;
    if ((uint8_t)(bytes[i] + (is_signed ? 8 : 0)) > 15) {
      die("%s: element %zu, %d, does not fit %s; a file has one element in each byte", path, i,
          is_signed ? (int8_t)bytes[i] : bytes[i], lutra_datatype_name(tensor->datatype));
    }
  }
}

static struct tensor read_stream(FILE* file, const char* path, enum lutra_datatype datatype,
                                 bool insists) {
  const struct npy_header header = read_header(file, path);
  struct tensor tensor = {.datatype = stored_datatype(path, header.descr, datatype),
                          .rank = header.rank};
  memcpy(tensor.shape, header.shape, header.rank * sizeof(size_t));
  const size_t size = tensor_size(&tensor);
  tensor.data = read_growing(file, path, size,
                             check_remaining(file, path, size) ? size : npy_first_read, "data");

  if (header.descr[0] == '>') swap_bytes(tensor.data, size, lutra_datatype_size(tensor.datatype));
  if (header.is_fortran_order) reorder_from_fortran(&tensor);
  if (lutra_datatype_bits(tensor.datatype) == 4)
    check_four_bits(&tensor, path, strchr(header.descr, 'V') != NULL);
  const bool is_wanted = datatype == lutra_datatype_invalid || datatype == tensor.datatype;
  if (!is_wanted && (insists || can_narrow(tensor.datatype, datatype)))
    narrow(&tensor, path, datatype);
  return tensor;
}

static struct tensor read_path(const char* path, enum lutra_datatype datatype, bool insists) {
  if (strcmp(path, "-") == 0) return read_stream(stdin, "standard input", datatype, insists);
  if (path[0] == '\0') die("an input's name is empty");
  FILE* file = fopen(path, "rb");
  if (file == NULL) die("%s: %s", path, strerror(errno));
  const struct tensor tensor = read_stream(file, path, datatype, insists);
  (void)fclose(file);
  return tensor;
}

struct tensor npy_read(const char* path, enum lutra_datatype datatype) {
  return read_path(path, datatype, true);
}

struct tensor npy_read_preferring(const char* path, enum lutra_datatype datatype) {
  return read_path(path, datatype, false);
}

struct tensor npy_read_stream(FILE* file, const char* path, enum lutra_datatype datatype) {
  return read_stream(file, path, datatype, true);
}

size_t npy_format_header(const struct tensor* tensor, char header[npy_longest_header]) {
  // The magic, the version and the text's length.
  enum { text_start = magic_size + 4 };
  char* text = header + text_start;
  int length =
      sprintf(text, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
              lutra_datatype_size(tensor->datatype) == 1 ? '|' : '<', type_codes[tensor->datatype]);
  for (size_t i = 0; i < tensor->rank; i++)
    length += sprintf(text + length, "%zu, ", tensor->shape[i]);
  length += sprintf(text + length, "), }");
  length += sprintf(text + length, "%*s\n", 63 - (text_start + length) % 64, "");

  memcpy(header, magic, magic_size);
  memcpy(header + magic_size, (const uint8_t[]){1, 0, (uint8_t)length, (uint8_t)(length >> 8)}, 4);
  return text_start + (size_t)length;
}
