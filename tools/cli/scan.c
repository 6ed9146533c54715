#include "tools/cli/scan.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char* past_spaces(const char* text) {
  while (isspace((unsigned char)*text)) text++;
  return text;
}

bool take_word(const char** at, const char* word) {
  const char* start = past_spaces(*at);
  if (strncasecmp(start, word, strlen(word)) != 0) return false;
  *at = past_spaces(start + strlen(word));
  return true;
}

bool take_float(const char** at, float* value) {
  char* end;
  errno = 0;
  const float number = strtof(*at, &end);
  if (end == *at || (errno == ERANGE && isinf(number))) return false;
  *value = number;
  *at = past_spaces(end);
  return true;
}

bool take_integer(const char** at, int64_t min, int64_t max, int64_t* value) {
  char* end;
  errno = 0;
  const long long number = strtoll(*at, &end, 10);
  if (end == *at || errno != 0 || number < min || number > max) return false;
  *value = number;
  *at = past_spaces(end);
  return true;
}

bool is_word(const char* text, const char* word) { return take_word(&text, word) && *text == '\0'; }

bool scan_list(const char* text, take_item_fn* take_item, void* context) {
  const char* closing = take_word(&text, "[") ? "]" : take_word(&text, "(") ? ")" : "";
  do {
    if (*closing != '\0' && is_word(text, closing)) return true;
    if (!take_item(&text, context)) return false;
  } while (take_word(&text, ","));
  return is_word(text, closing);
}
