// Finds what an output's path refers to, after following any symbolic links.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

enum destination_kind {
  // A descriptor that the tool was started with: "-", /dev/stdout, /dev/fd/3.
  destination_descriptor,
  // A device, a named pipe, or a file that another process has open.
  destination_stream,
  destination_old_file,
  destination_new_file,
};

struct destination {
  enum destination_kind kind;
  int descriptor;
  char path[PATH_MAX];
  // Not set for a new file.
  struct stat status;
};

// Changes nothing. Dies if it can tell that the path may not be written.
struct destination find_destination(const char* path);

bool is_same_destination(const struct destination* a, const struct destination* b);

// The length of the folder part of a path.
int folder_length(const char* path);
