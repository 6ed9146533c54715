#include "src/core/list.h"

#include <stdio.h>
#include <string.h>

void lutra_add_to_list(struct lutra_list* list, const char* word, bool is_last) {
  const size_t length = strlen(list->text);
  const char* separator = is_last ? " or " : ", ";
  (void)snprintf(list->text + length, sizeof list->text - length, "%s%s",
                 length == 0 ? "" : separator, word);
}
