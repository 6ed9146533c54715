#include "src/operators/attention/visibility.h"

// Eight bytes of hiding elements: false, or -inf.
static uint64_t hiding_word(enum lutra_datatype datatype) {
  if (datatype == lutra_datatype_bool) return 0;
  const uint64_t in_top_bits = 0x80000000u | infinity_in_top_bits(datatype);
  const uint64_t half = size_of(datatype) == 4 ? in_top_bits : in_top_bits | in_top_bits >> 16;
  return half | half << 32;
}

static bool is_hidden(struct lutra_mask_row mask, size_t key) {
  const char* element = mask.elements + (ptrdiff_t)key * mask.stride;
  if (mask.datatype == lutra_datatype_bool) return *element == 0;
  const uint64_t hiding = hiding_word(mask.datatype);
  return size_of(mask.datatype) == 4 ? *(const any32*)element == (uint32_t)hiding
                                     : *(const any16*)element == (uint16_t)hiding;
}

// A cache's unused slots are long runs of hidden keys, so they are skipped a cache line at a time.
enum { line_size = 64 };

static bool hides_line(const char* line, uint64_t hiding) {
  uint64_t words[line_size / 8], differences = 0;
  memcpy(words, line, line_size);
  for (size_t i = 0; i < line_size / 8; i++) differences |= words[i] ^ hiding;
  return differences == 0;
}

static size_t keys_in_line(struct lutra_mask_row mask) {
  const size_t size = size_of(mask.datatype);
  return mask.stride == (ptrdiff_t)size ? (size_t)line_size >> size / 2 : SIZE_MAX;
}

size_t lutra_skip_keys(struct lutra_mask_row mask, struct lutra_range keys, bool hidden) {
  if (mask.elements == NULL) return hidden ? keys.begin : keys.end;
  const size_t line = hidden ? keys_in_line(mask) : SIZE_MAX;
  while (
      keys.end - keys.begin >= line &&
      hides_line(mask.elements + (ptrdiff_t)keys.begin * mask.stride, hiding_word(mask.datatype)))
    keys.begin += line;
  while (keys.begin < keys.end && is_hidden(mask, keys.begin) == hidden) keys.begin++;
  return keys.begin;
}

struct lutra_range lutra_trim_keys(struct lutra_mask_row mask, struct lutra_range keys) {
  if (mask.elements == NULL) return keys;
  keys.begin = lutra_skip_keys(mask, keys, true);
  const size_t line = keys_in_line(mask);
  while (keys.end - keys.begin >= line &&
         hides_line(mask.elements + (ptrdiff_t)(keys.end - line) * mask.stride,
                    hiding_word(mask.datatype)))
    keys.end -= line;
  while (keys.begin < keys.end && is_hidden(mask, keys.end - 1)) keys.end--;
  return keys;
}
